// Which fixes are offered, and how their code is quoted. scripts/verify-fixes runs the code on a real Spark.
#include <doctest/doctest.h>

#include "analyzer/model/text.h"
#include "analyzer/stats/schedule.h"
#include "tests/diagnosis/made_run.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

std::string kinds_for(const Application& app) { return fix_kinds(analyze(app).findings.at(0)); }

Settings tuning_for(const char* name) {
  const Finding finding = finding_of(load_run(name), "hot-key");
  return std::ranges::find(finding.fixes, "tune-aqe", &Fix::kind)->settings;
}

}  // namespace

TEST_CASE("only the fixes that are valid for the plan and version, cheapest first") {
  const std::map<std::string, std::string> expected = {
      {"null-key", "route-nulls broadcast tune-aqe salt"},
      {"null-key-spark24", "route-nulls broadcast salt"},
      {"aqe-full-outer", "salt"},
      {"aqe-wrong-side", "salt"},
      {"full-join-placeholder", "route-sentinel salt"},
      {"aggregate-under-join", "broadcast salt"},
      {"row-explosion", "fix-duplicates salt"},
      {"skewed-side-broadcast", "swap-build-side"},
      {"window", "exclude-placeholder rank-in-ranges narrow-window"},
      {"collect-list", "collect-less"},
      {"partitioned-write", "spread-repartition"},
      {"coalesce-to-one", "more-partitions"},
      {"one-big-gzip", "split-input repartition-after-read"},
      {"sort-by-hot-key", "break-ties"},
      {"rdd-group-by-key", "combine-first"},
  };
  for (const auto& entry : expected) {
    INFO(entry.first);
    CHECK(kinds_for(load_run(entry.first)) == entry.second);
  }
}

TEST_CASE("a side that does not fit in memory is not broadcast") {
  Application app = load_run("small-dimension");
  CHECK(kinds_for(app) == "broadcast tune-aqe salt");
  set_sql_metric(app, "Exchange", 1, "data size", 700 * mib);
  CHECK(kinds_for(app) == "tune-aqe salt");
}

TEST_CASE("AQE's settings change only what stood in the way") {
  const std::string prefix = "spark.sql.adaptive.";
  CHECK(tuning_for("aqe-below-threshold") == Settings{{prefix + "skewJoin.skewedPartitionThresholdInBytes", "1MB"}});
  CHECK(tuning_for("aqe-below-factor").at(prefix + "skewJoin.skewedPartitionFactor") == "4");
  CHECK(tuning_for("aqe-extra-shuffle").at(prefix + "forceOptimizeSkewedJoin") == "true");
  CHECK(tuning_for("null-key").at(prefix + "enabled") == "true");
  CHECK(tuning_for("above-2000-partitions").at("spark.sql.shuffle.partitions") == "2000");
  CHECK(kinds_for(edited_run("aqe-extra-shuffle", {{R"("Spark Version":"4.1.2")", R"("Spark Version":"3.2.4")"}})) ==
        "broadcast salt");
}

TEST_CASE("names from the log stay names in code") {
  const Application app = edited_run("null-key", {{"warehouse/events", R"(warehouse/x\"y\nimport os)"}});
  const Finding finding = finding_of(app, "hot-key");
  const std::string python = code_of(finding, "route-nulls", "pyspark");
  CHECK(contains(python,
                 R"(x_y_import_os_df = spark.read.format("parquet").load("file:/data/warehouse/x\"y\nimport os"))"));
  CHECK_FALSE(contains(python, "\nimport os"));

  const Finding quoted = finding_of(edited_run("null-key", {{"customer_id", R"(a\"; b`c\\)"}}), "hot-key");
  CHECK(contains(code_of(quoted, "route-nulls", "sql"), R"(WHERE `a"; b``c\` IS NULL)"));
  CHECK(contains(code_of(quoted, "route-nulls", "scala"), R"(.where("`a\"; b``c\\` IS NULL"))"));
}

TEST_CASE("a table is read only where that loses no step of the job") {
  const std::string plain = code_of(finding_of(load_run("catalog-tables"), "hot-key"), "broadcast", "sql");
  CHECK(
      plain ==
      "SELECT /*+ BROADCAST(r) */ * FROM `default`.`sales` l LEFT JOIN `default`.`outlets` r ON l.`shop id` = r.`key`");
  const Finding after_a_join = finding_of(load_run("second-of-three-joins"), "hot-key");
  CHECK(contains(code_of(after_a_join, "route-sentinel", "pyspark"), "# events_df: your DataFrame"));
  CHECK(contains(code_of(after_a_join, "census", "sql"), "FROM parquet.`file:/data/warehouse/events`"));
  const Application filtered = edited_run("nightly-6", {{"Filter isnotnull(customer_id#5L)", "Filter (amount#6 > 5)"}});
  CHECK(contains(code_of(finding_of(filtered, "hot-key"), "broadcast", "pyspark"), "# events_df: your DataFrame"));
}

TEST_CASE("a join's other condition is never dropped silently") {
  const Application app = edited_run("null-key", {{"], LeftOuter", "], LeftOuter, (amount#6 > 5)"}});
  CHECK(contains(code_of(finding_of(app, "hot-key"), "broadcast", "sql"),
                 "l.customer_id = r.customer_id AND <other condition>"));
}

TEST_CASE("the replay queues tasks, and stages wait for those that had ended") {
  CHECK(replay_tasks(std::vector<double>{4, 1, 1, 1, 3}, 2) == 6);
  CHECK(replay_tasks(std::vector<double>{4, 1}, 100) == 4);
  // Two stages side by side; then, after 5 ms in the driver, a third.
  const std::vector<ScheduledStage> stages = {{0, 100, {10, 10}}, {0, 40, {40}}, {105, 112, {7}}};
  CHECK(replay_stages(stages, 3) == 52);
  CHECK(replay_stages(stages, 1) == 72);
  const TaskCost cost = TaskCost::through(1000, 230, 101'000, 3230);
  CHECK(cost.fixed_ms == doctest::Approx(200));
  CHECK(cost.per_unit_ms == doctest::Approx(0.03));
}

}  // namespace skewscope::test
