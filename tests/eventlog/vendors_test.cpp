// Other engines' names, and the metrics that an engine or an old Spark does not report.
#include <doctest/doctest.h>

#include "analyzer/model/operators.h"
#include "analyzer/model/text.h"
#include "tests/eventlog/log_text.h"

namespace skewscope::test {
namespace {

Application run_with_plan(const std::string& plan, int peak_memory_bytes) {
  const line::Task task{.metrics = R"({"Executor Run Time":90,"Disk Bytes Spilled":0,"Peak Execution Memory":)" +
                                   std::to_string(peak_memory_bytes) + "}",
                        .accumulables = R"({"ID":5,"Update":"700"})"};
  return read_bytes(log_around(line::query_start(1, plan) + job_of({task}, {{"spark.sql.execution.id", "1"}}))).only();
}

bool lacks(const Application& app, Metric metric) { return (app.not_reported & bit_of(metric)) != 0; }

}  // namespace

TEST_CASE("vendors' operators are known under Spark's kinds") {
  const std::vector<std::pair<std::string, NodeKind>> names = {
      {"PhotonShuffleExchangeSink", NodeKind::exchange},
      {"PhotonShuffleExchangeSource", NodeKind::shuffle_source},
      {"PhotonShuffleMapStage", NodeKind::plumbing},
      {"PhotonResultStage", NodeKind::plumbing},
      {"PhotonScan parquet sales", NodeKind::scan},
      {"PhotonAgg", NodeKind::aggregate},
      {"PhotonGroupingAgg", NodeKind::aggregate},
      {"PhotonWindow", NodeKind::window},
      {"PhotonBroadcastHashJoin", NodeKind::broadcast_join},
      {"PhotonShuffledHashJoin", NodeKind::shuffle_join},
      {"GpuColumnarExchange", NodeKind::exchange},
      {"CometSortMergeJoin", NodeKind::shuffle_join},
      {"SomethingNew", NodeKind::other},
  };
  for (const auto& known : names) {
    CAPTURE(known.first);
    CHECK(kind_of({.name = known.first}) == known.second);
  }
  CHECK(meaning_of("num bytes written") == meaning_of("shuffle bytes written"));
  CHECK(meaning_of("num bytes written") != SqlMetric::other);
}

TEST_CASE("a Photon metric of a type of its own links its stage to its node") {
  const std::string metric = R"({"name":"num bytes written","accumulatorId":5,"metricType":"v2Custom_bytes"})";
  const Application app = run_with_plan(line::plan_node("PhotonShuffleExchangeSink", "", metric), 0);
  CHECK(app.stages.at(0).find_accumulator(5)->total == 700);
  CHECK(app.queries.at(0).find_metric_value(5)->max == 700);
}

TEST_CASE("the zeros that Photon writes for what it does not measure are not reported") {
  const Application photon = run_with_plan(line::plan_node("PhotonScan"), 0);
  CHECK(lacks(photon, Metric::peak_memory_bytes));
  CHECK_FALSE(lacks(photon, Metric::disk_spill_bytes));
  CHECK(contains(report_json(photon), R"("peakExecutionMemory",)"));
  CHECK_FALSE(lacks(run_with_plan(line::plan_node("PhotonScan"), 4096), Metric::peak_memory_bytes));
  CHECK_FALSE(lacks(run_with_plan(line::plan_node("Scan"), 0), Metric::peak_memory_bytes));
}

TEST_CASE("what an old Spark does not log is not reported, and is no damage") {
  const Application& old = load_run("null-key-spark24");
  CHECK(lacks(old, Metric::peak_memory_bytes));
  CHECK_FALSE(lacks(old, Metric::run_ms));
  CHECK_FALSE(old.stages.back().tasks.reports(Metric::peak_memory_bytes, 0));
  CHECK(contains(report_json(old), R"("notReported":["peakExecutionMemory",)"));
  CHECK(damage_in(old).empty());
  CHECK(contains(report_json(sample_run()), R"("notReported":[])"));
}

}  // namespace skewscope::test
