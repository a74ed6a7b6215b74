#include <doctest/doctest.h>

#include "tests/support/files.h"
#include "tests/support/logs.h"

namespace skewscope::test {

TEST_CASE("every form that Spark writes gives the same facts") {
  for (const auto& entry : std::filesystem::directory_iterator(fixture("formats"))) {
    CAPTURE(entry.path());
    CHECK(read_path(entry.path()).only() == load_run("null-key"));
  }
}

}  // namespace skewscope::test
