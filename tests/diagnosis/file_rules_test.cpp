// The rules about files: for each a hit, a near miss, and a lookalike that has another cause.
#include <doctest/doctest.h>

#include "analyzer/model/text.h"
#include "tests/diagnosis/made_run.h"
#include "tests/support/logs.h"

namespace skewscope::test {

TEST_CASE("small-files-read and small-files-written") {
  const Application& app = load_run("small-files");
  CHECK(found_in(app) == "small-files-written warning, small-files-read warning");
  CHECK(finding_of(app, "small-files-written").fixes.at(0).title.starts_with("Repartition by the table's partition"));
  CHECK(found_in(app, "[rules.small-files-written]\nmin_files = 2001\n[rules.small-files-read]\nmin_files = 2001")
            .empty());
  // As many files, of a good size.
  Application large = app;
  for (Query& query : large.queries) {
    for (SqlMetricValue& value : query.metric_values) value.total *= value.total > 1'000'000 ? 100'000 : 1;
  }
  CHECK_FALSE(contains(found_in(large), "small-files"));
}

}  // namespace skewscope::test
