// Which fixes are offered, and how their code is quoted. scripts/verify-fixes runs the code on a real Spark.
#include <doctest/doctest.h>

#include "analyzer/diagnosis/advise/salts.h"
#include "analyzer/model/text.h"
#include "analyzer/stats/percentiles.h"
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
      {"window", "rank-in-ranges narrow-window exclude-placeholder"},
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
  CHECK(tuning_for("above-2000-partitions").contains("spark.shuffle.accurateBlockThreshold"));
  CHECK_FALSE(tuning_for("above-2000-partitions").contains("spark.sql.shuffle.partitions"));
  CHECK(kinds_for(edited_run("aqe-extra-shuffle", {{R"("Spark Version":"4.1.2")", R"("Spark Version":"3.2.4")"}})) ==
        "broadcast salt");
}

TEST_CASE("names from the log stay names in code") {
  const Application app = edited_run("null-key", {{"warehouse/events", R"(warehouse/x\"y\nimport os)"}});
  const Finding finding = finding_of(app, "hot-key");
  const std::string python = code_of(finding, "route-nulls", "pyspark");
  CHECK(contains(python, R"(x_y_import_os_df = spark.read.parquet("file:/data/warehouse/x\"y\nimport os"))"));
  CHECK_FALSE(contains(python, "\nimport os"));

  const Finding quoted = finding_of(edited_run("null-key", {{"customer_id", R"(a\"; b`c\\)"}}), "hot-key");
  CHECK(contains(code_of(quoted, "route-nulls", "sql"), R"(WHERE `a"; b``c\` IS NULL)"));
  CHECK(contains(code_of(quoted, "route-nulls", "scala"), R"(.where("`a\"; b``c\\` IS NULL"))"));
}

TEST_CASE("a table is read only where that loses no step of the job") {
  CHECK(contains(code_of(finding_of(load_run("catalog-tables"), "hot-key"), "broadcast", "sql"),
                 "FROM `default`.`sales`"));
  const Finding after_a_join = finding_of(load_run("second-of-three-joins"), "hot-key");
  for (const char* kind : {"route-sentinel", "census"})
    CHECK(contains(code_of(after_a_join, kind, "pyspark"), "# events_df: your DataFrame"));
}

TEST_CASE("a fix that would save nothing is not offered") {
  // Computing the skewed side again takes far longer than the hot task.
  Application app = load_run("aqe-full-outer");
  CHECK(kinds_for(app) == "salt");
  for (StageAttempt& stage : app.stages) {
    if (stage.tasks.size() == 0 || total_of(stage, Metric::shuffle_write_records) < 500'000) continue;
    Column slow;
    for (std::size_t row = 0; row < stage.tasks.size(); ++row) slow.push_back(60'000);
    stage.tasks.columns[static_cast<std::size_t>(TaskField::duration_ms)] = slow;
  }
  CHECK(fix_kinds(finding_of(app, "hot-key")).empty());
}

TEST_CASE("advice names the setting or option that has an effect") {
  const Finding one = analyze(load_run("shuffle-partitions-1")).findings.at(0);
  CHECK(fix_kinds(one) == "shuffle-partitions");
  CHECK(one.fixes.at(0).settings.contains("spark.sql.shuffle.partitions"));

  Application spilling = load_run("even-spill");
  spilling.settings["spark.sql.adaptive.enabled"] = "true";
  spilling.settings[std::string(setting::initial_partitions)] = "4";
  CHECK(finding_of(spilling, "spill").fixes.at(0).settings.begin()->first == setting::initial_partitions);
  for (Job& job : spilling.jobs) job.streaming = true;
  CHECK(finding_of(spilling, "spill").fixes.at(0).settings.empty());
  CHECK(contains(finding_of(spilling, "spill").fixes.at(0).explanation, "checkpoint"));

  CHECK(kinds_for(load_run("kafka-hot-partition")) == "split-kafka repartition-after-read");
  Application merge = load_run("repartition-by-hot-key");
  merge.queries.back().details =
      SharedText("org.apache.spark.sql.delta.commands.MergeIntoCommand.run(MergeIntoCommand.scala:90)");
  CHECK(kinds_for(merge) == "merge-repartition");
}

TEST_CASE("salts make pieces of an ordinary size, and are never more than the partitions") {
  CHECK(salts_for(40'000, 200'000, 200) == 40);
  CHECK(salts_for(900'000, 100'000, 48) == 48);
  CHECK(salts_for(900'000, 0, 1) == 1);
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
