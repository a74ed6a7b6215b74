// Reading and rewriting far more than is needed: for each rule hits, near misses and lookalikes.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "analyzer/model/text.h"
#include "tests/diagnosis/made_run.h"
#include "tests/diagnosis/measured_plan.h"

namespace skewscope::test {
namespace {

// 200 million rows in 16 tasks of 20 s. The table is partitioned by day.
Application filtering(std::string_view condition, double kept, std::string_view partition_filters = "") {
  Application app = MadeRun().scan(ordinary(16, {}, {.ms = 20'000, .rows = 2e8 / 16})).app;
  add_measured_plan(app, fmt::format(R"(
    Filter {} @ {}
      Scan visits [shop#1L,at#2,url#3,day#4] shop:bigint,at:timestamp,url:string WHERE {} @ 2e8)",
                                     condition, kept, partition_filters));
  return app;
}

Application writing_ten_million() {
  Application app = MadeRun().scan(ordinary(16, {}, {.ms = 20'000})).app;
  TaskTable& tasks = app.stages.back().tasks;
  tasks.columns.at(task_field_count + index_of(Metric::output_records)) = Column::constant(625'000, 16);
  return app;
}

// Delta counts on the command, and writes in a query inside it.
Application delta_command(std::string_view command) {
  Application app = writing_ten_million();
  add_measured_plan(app, command, true);
  add_measured_plan(app, "Scan orders [id#1L] id:bigint @ 1e7");
  app.queries.back().root_id = 0;
  return app;
}

Application delta_merge(double copied, double updated, double inserted = 0) {
  return delta_command(fmt::format(
      "Execute MergeIntoCommand @ number of target rows rewritten unmodified={}; number of updated rows={}; number of "
      "rows updated by a matched clause={}; number of inserted rows={}",
      copied, updated, updated, inserted));
}

Application iceberg_merge(std::string_view merge_metrics, std::string_view write = "ReplaceData") {
  Application app = writing_ten_million();
  add_measured_plan(app, fmt::format(R"(
    {} IcebergWrite(table=lake.sales.orders, format=PARQUET)
      MergeRowsExec [id#1L]{}
        BatchScan lake.sales.orders[id#1L, _file#2] lake.sales.orders [filters=, groupedBy=] @ 1e7
          Subquery dynamicpruning#9
            HashAggregate(keys=[_file#5], functions=[]) @ 80
              HashAggregate(keys=[_file#5], functions=[]) @ 80
                BroadcastHashJoin [id#4L], [id#6L], LeftSemi, BuildRight, false @ 4000
                  Scan orders [id#4L] id:bigint @ 1e7
                  Scan changes [id#6L] id:bigint @ 4000)",
                                     write, merge_metrics));
  return app;
}

}  // namespace

TEST_CASE("unpruned-scan") {
  const Application app = filtering("(isnotnull(shop#1L) AND (shop#1L = 7))", 5000, "isnotnull(day#4)");
  CHECK(found_in(app) == "unpruned-scan warning");
  const Finding finding = finding_of(app, "unpruned-scan");
  CHECK(finding.title == "Stage 0 read 200,000,000 rows of `visits` to keep 5,000.");
  CHECK(fix_kinds(finding) == "filter-partitions cluster-table");
  CHECK(finding.fixes.at(0).title == "Filter on `day` as well");
  CHECK(finding.fixes.at(1).title == "Partition or sort `visits` by `shop`");
  CHECK(found_in(filtering("((shop#1L = 7) OR shop#1L IN (8,9))", 5000)) == "unpruned-scan warning");
}

TEST_CASE("unpruned-scan: a function hides the column from the files' statistics") {
  const Finding finding = finding_of(filtering("(cast(at#2 as date) = 2026-01-07)", 5000), "unpruned-scan");
  CHECK(fix_kinds(finding) == "filter-partitions bare-column cluster-table");
  CHECK(finding.fixes.at(1).title == "Compare `at` without a function or a cast");
}

TEST_CASE("unpruned-scan: near misses and lookalikes") {
  CHECK(found_in(filtering("(shop#1L = 7)", 3e6)).empty());
  CHECK(found_in(filtering("(shop#1L = 7)", 5000, "isnotnull(day#4), (day#4 = 2026-01-07)")).empty());
  // No layout answers these.
  CHECK(found_in(filtering("Contains(url#3, refund)", 5000)).empty());
  CHECK(found_in(filtering("((shop#1L % 1000) = 7)", 5000)).empty());
  CHECK(found_in(filtering("((shop#1L > 7) AND might_contain(Subquery subquery#9, xxhash64(shop#1L, 42)))", 5000))
            .empty());
  CHECK(found_in(filtering("((shop#1L > 7) AND Contains(url#3, refund))", 5000)) == "unpruned-scan info");
}

TEST_CASE("copied-rows: Delta's commands") {
  const Finding finding = finding_of(delta_merge(1e7, 4000, 100), "copied-rows");
  CHECK(finding.title == "A MERGE copied 10,000,000 rows to change 4,000.");
  CHECK(finding.severity == Severity::critical);
  CHECK(finding.fixes.at(0).kind == "deletion-vectors");
  CHECK(finding_of(delta_command("Execute DeleteCommand @ number of rows copied=1e7; number of rows deleted.=12"),
                   "copied-rows")
            .title == "A DELETE copied 10,000,000 rows to change 12.");

  // Before Spark 3.4 a query does not name the one around it.
  Application older = delta_merge(1e7, 4000);
  older.queries.back().root_id = older.queries.back().id;
  CHECK(found_in(older) == "copied-rows critical");
}

TEST_CASE("copied-rows: Iceberg, with and without Spark's counts") {
  const Finding inferred = finding_of(iceberg_merge(""), "copied-rows");
  CHECK(contains(inferred.title, "A MERGE on `orders` copied 9,996,000 rows to change 4,000."));
  CHECK(contains(inferred.fixes.at(0).explanation, "`write.merge.mode`"));
  const Application counting = iceberg_merge(
      " @ number of target rows copied unmodified because they did not match any action=9e6; number of target rows "
      "updated=70; number of target rows deleted=7");
  CHECK(contains(finding_of(counting, "copied-rows").title, "copied 9,000,000 rows to change 77."));
}

TEST_CASE("copied-rows: near misses and lookalikes") {
  CHECK(found_in(delta_merge(9e6, 1e6)).empty());
  // As many rows written, but they are new.
  CHECK(found_in(delta_merge(2e5, 10, 1e7)).empty());
  // Merge-on-read copies nothing.
  CHECK(found_in(iceberg_merge("", "WriteDelta")).empty());
}

}  // namespace skewscope::test
