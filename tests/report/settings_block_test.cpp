#include "analyzer/report/settings_block.h"

#include <doctest/doctest.h>

#include <sstream>

#include "analyzer/diagnosis/analysis.h"
#include "analyzer/model/text.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

Finding advising(Settings settings, Severity severity = Severity::warning, std::string title = "It was slow.") {
  return {
      .severity = severity, .title = std::move(title), .fixes = {{.title = "Set", .settings = std::move(settings)}}};
}

std::string lines_in_force(const std::vector<Finding>& findings) {
  std::istringstream block(settings_block(findings));
  std::string lines;
  for (std::string line; std::getline(block, line);) {
    if (!line.empty() && !line.starts_with('#')) lines += line + ";";
  }
  return lines;
}

}  // namespace

TEST_CASE("a settings block sets each key once, as the worst finding wants it") {
  CHECK(lines_in_force({advising({{"a", "1"}}), advising({{"a", "1"}, {"b", "2"}})}) == "a 1;b 2;");
  const std::vector<Finding> at_odds = {advising({{"a", "1"}}), advising({{"a", "2"}, {"b", "2"}})};
  CHECK(lines_in_force(at_odds) == "a 1;");
  CHECK(contains(settings_block(at_odds), "needs a at 1"));
}

TEST_CASE("a note's settings and a finding's second choice of settings are not in force") {
  Finding either = advising({{"a", "1"}});
  either.fixes.push_back({.settings = {{"b", "2"}}});
  CHECK(lines_in_force({either, advising({{"c", "3"}}, Severity::info)}) == "a 1;");
}

TEST_CASE("a name from the log cannot leave its comment") {
  const Finding finding = advising({{"a", "1"}}, Severity::warning, "x\nspark.master y\rspark.jars z");
  CHECK(lines_in_force({finding}) == "a 1;");
  CHECK_FALSE(contains(settings_block({finding}), "\r"));
}

TEST_CASE("a real run's block has its advice, and a healthy one has none") {
  CHECK(lines_in_force(analyze(load_run("k8s-pyspark-oom")).findings) == "spark.executor.memoryOverhead 16g;");
  CHECK(settings_block(analyze(load_run("even-join")).findings).empty());
}

}  // namespace skewscope::test
