#include "analyzer/report/json_writer.h"

#include <doctest/doctest.h>

#include <cmath>
#include <map>
#include <vector>

namespace skewscope::test {
namespace {

template <class Value>
std::string written(const Value& value) {
  JsonWriter json;
  json.value(value);
  return json.take();
}

}  // namespace

TEST_CASE("values nest, with commas between them only") {
  const std::map<std::string, std::vector<std::optional<int>>> nested = {{"a", {}}, {"b", {1, std::nullopt, -3}}};
  CHECK(written(std::vector{nested, nested}) == R"([{"a":[],"b":[1,null,-3]},{"a":[],"b":[1,null,-3]}])");
  CHECK(written(std::vector{INT64_MIN, INT64_MAX}) == "[-9223372036854775808,9223372036854775807]");
}

TEST_CASE("text is escaped, and other bytes pass") {
  using namespace std::string_view_literals;
  CHECK(written("a\"b\\c\n\t\x1f\0é/"sv) == R"("a\"b\\c\n\t\u001F\u0000é/")");
  CHECK(written(std::string_view()) == R"("")");
}

TEST_CASE("reals have one to six decimals") {
  CHECK(written(std::vector{1.0, -0.25, 2.0 / 3, 1e-9, 1e15, std::nan("")}) ==
        "[1.0,-0.25,0.666666,0.0,1000000000000000.0,null]");
  CHECK(written(-1.7e308).size() == 312);
}

}  // namespace skewscope::test
