#include "analyzer/history/pipeline_name.h"

#include <doctest/doctest.h>

#include "analyzer/error.h"

namespace skewscope::test {

TEST_CASE("dates, times, ids and counters leave a name, and its words stay") {
  const std::map<std::string, std::string> names = {
      {"orders_daily_2026-12-01", "orders_daily"},
      {"orders_20261201_eu", "orders_eu"},
      {"2026-12-01 load orders", "load orders"},
      {"orders20261201", "orders"},
      {"dag.task.scheduled__2026-12-01T03:00:00+00:00", "dag.task.scheduled"},
      {"export-6f1c2a9e-0b7d-4c55-9a3e-5d2f8c7b1e04", "export"},
      {"ingest-9f86d08", "ingest"},
      {"Refresh (2026-12-01 03:00)", "Refresh"},
      {"backfill #17", "backfill"},
      {"tpcds-q72", "tpcds-q72"},
      {"s3-to-db2 defaced", "s3-to-db2 defaced"},
      {"注文_2026-12-01", "注文"},
  };
  for (const auto& [name, pipeline] : names) CHECK(without_run_marks(name) == pipeline);
}

TEST_CASE("a Spark setting comes before the operator's patterns, and those before the automatic name") {
  PipelineNaming naming;
  naming.add_rule(R"(etl_step_(\d)_.*)", R"(etl step \1)");
  CHECK(naming.name_of({.name = "etl_step_2_2026-12-01"}).text == "etl step 2");
  CHECK(naming.name_of({.name = "old_etl_step_2_2026"}).text == "old_etl_step_2");
  CHECK(naming.name_of({.name = "etl_step_2_x", .settings = {{"spark.skewscope.pipeline", "mine 7"}}}).text ==
        "mine 7");
  CHECK(naming.name_of({.name = "20261201"}).text == "unnamed");
  CHECK(naming
            .name_of({.name = "Databricks Shell",
                      .settings = {{"spark.databricks.clusterUsageTags.clusterName", "job-313-run-18"}}})
            .text == "job-313");
  CHECK(naming.fingerprint() != PipelineNaming().fingerprint());
  CHECK_THROWS_AS(naming.add_rule("(", "x"), Error);
  CHECK_THROWS_AS(naming.add_rule("a", R"(\1)"), Error);
}

TEST_CASE("a step's number stays in its name, and a name may be shared") {
  const std::map<std::string, std::pair<std::string, NameKind>> names = {
      {"etl_step_1", {"etl_step_1", NameKind::own}},      {"Stage 2 load 2026-12-01", {"Stage 2 load", NameKind::own}},
      {"stage_01-12-2026", {"stage", NameKind::own}},     {"orders_daily_2026-12-01", {"orders_daily", NameKind::own}},
      {"backfill #17", {"backfill", NameKind::shared}},   {"pyspark-shell", {"pyspark-shell", NameKind::shared}},
      {"Spark shell", {"Spark shell", NameKind::shared}},
  };
  for (const auto& entry : names) {
    CAPTURE(entry.first);
    const JobName name = PipelineNaming().name_of({.name = entry.first});
    CHECK(name.text == entry.second.first);
    CHECK(name.kind == entry.second.second);
  }
}

}  // namespace skewscope::test
