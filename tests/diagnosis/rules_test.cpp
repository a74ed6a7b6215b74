// For each rule beyond the causes: a hit, a near miss, and a lookalike that has another cause.
#include <doctest/doctest.h>

#include "analyzer/diagnosis/rule.h"
#include "analyzer/model/text.h"
#include "tests/diagnosis/made_run.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

std::string for_stage(const MadeTasks& tasks, int executors = 4) {
  return found_in(MadeRun(executors).shuffle(tasks).app);
}

}  // namespace

TEST_CASE("every rule has a page with each of its parts, and its options") {
  for (const Rule& rule : all_rules()) {
    INFO(std::string(rule.id));
    const std::string page = page_of(rule);
    CHECK(page.starts_with("# " + std::string(rule.id) + "\n"));
    for (const char* part : {"## Why it matters", "## Evidence", "## Fix", "## When to ignore it"})
      CHECK(contains(page, part));
    for (const RuleOption& option : rule.options) CHECK(contains(page, option.name));
  }
}

TEST_CASE("missed-broadcast") {
  const auto join_with = [](double small_bytes, const char* join_type) {
    Application app = edited_run("even-join", {{"], Inner", std::string("], ") + join_type}});
    set_sql_metric(app, "Exchange", 0, "data size", 40 * gib);
    set_sql_metric(app, "Exchange", 1, "data size", small_bytes);
    set_sql_metric(app, "Sort", 1, "sort time", 45'000);
    return app;
  };
  const Finding finding = finding_of(join_with(30 * mib, "Inner"), "missed-broadcast");
  CHECK(contains(code_of(finding, "broadcast", "pyspark"), ".join(F.broadcast(customers_df)"));
  CHECK(found_in(join_with(210 * mib, "Inner")).empty());
  CHECK(found_in(join_with(30 * mib, "RightOuter")).empty());
}

TEST_CASE("large-broadcast") {
  const auto broadcasting = [](double bytes) {
    Application app = load_run("small-dimension-broadcast");
    set_sql_metric(app, "BroadcastExchange", 0, "data size", bytes);
    return found_in(app);
  };
  CHECK(broadcasting(3 * gib) == "large-broadcast critical");
  CHECK(broadcasting(900 * mib).empty());
  // As large, but shuffled.
  Application shuffled = load_run("even-join");
  set_sql_metric(shuffled, "Exchange", 1, "data size", 3 * gib);
  CHECK(found_in(shuffled).empty());
}

TEST_CASE("nested-loop-join") {
  Application app = load_run("nested-loop-join");
  CHECK(contains(finding_of(app, "nested-loop-join").title, "6,000,000,000 pairs"));
  set_sql_metric(app, "BroadcastExchange", 0, "number of output rows", 45);
  CHECK(found_in(app).empty());
  // As many pairs, but against a single total.
  set_sql_metric(app, "BroadcastExchange", 0, "number of output rows", 1);
  set_sql_metric(app, "Filter", 0, "number of output rows", 6e9);
  CHECK(found_in(app).empty());
}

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
