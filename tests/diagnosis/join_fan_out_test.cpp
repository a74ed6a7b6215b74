// join-fan-out: hits of each kind, near misses, and joins that only look alike.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "analyzer/model/text.h"
#include "tests/diagnosis/made_run.h"
#include "tests/diagnosis/measured_plan.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

// A million sales meet 100,000 rows of stock, in 16 tasks of 10 s on 8 slots. `above` is one step, with its other
// input.
Application joining(double rows_out, std::string_view above = "Project [item#1L]", std::string_view other_input = "",
                    std::size_t tasks = 16, std::string_view type = "Inner") {
  Application app = MadeRun().scan(ordinary(tasks, {}, {.ms = 10'000, .rows = 1e6 / real(tasks)})).app;
  add_measured_plan(app, fmt::format(R"(
    {}
      BroadcastHashJoin [item#1L], [item#11L], {}, BuildRight, false @ {}
        Scan sales [item#1L,week#2L,shop#3L] item:bigint,week:bigint,shop:bigint @ 1e6
        BroadcastExchange HashedRelationBroadcastMode @ 1e5
          Scan stock [item#11L,week#12L] item:bigint,week:bigint
      {})",
                                     above, type, rows_out, other_input));
  return app;
}

Finding fan_out_in(const Application& app) { return finding_of(app, "join-fan-out"); }

}  // namespace

TEST_CASE("join-fan-out: a small input that AQE gave one task is spread") {
  const Application& app = load_run("self-join");
  const Finding finding = fan_out_in(app);
  CHECK(finding.severity > Severity::info);
  CHECK(finding.part == TimeKind::few_tasks);
  CHECK(contains(finding.title, "turned 66,708 rows into 62,509,104 in 1 task on 4 slots"));
  CHECK(contains(finding.evidence.at(1), "(left.sku < right.sku)"));
  CHECK(fix_kinds(finding) == "spread-join smaller-partitions aggregate-first");
  CHECK(contains(code_of(finding, "spread-join", "pyspark"), R"(.repartition(8).alias("l").join(F.broadcast()"));
}

TEST_CASE("join-fan-out: a full outer join cannot be broadcast, and is spread by its keys") {
  const Finding finding = fan_out_in(edited_run("self-join", {{"], Inner", "], FullOuter"}}));
  CHECK(contains(code_of(finding, "spread-join", "pyspark"), ".repartition(8, "));
  CHECK_FALSE(contains(code_of(finding, "spread-join", "pyspark"), "broadcast"));
  CHECK_FALSE(finding.fixes.front().saving_ms);
}

TEST_CASE("join-fan-out: a broadcast join whose one split multiplies") {
  const Finding finding = fan_out_in(joining(5e7, "Project [item#1L]", "", 1));
  CHECK(fix_kinds(finding) == "spread-join check-keys");
  CHECK(contains(finding.explanation, "follows from the small input"));
}

TEST_CASE("join-fan-out names the later condition that drops the rows") {
  const Finding by_filter = fan_out_in(joining(5e7, "Filter (week#2L = week#12L) @ 1e6"));
  CHECK(by_filter.severity == Severity::critical);
  CHECK(by_filter.title.ends_with("turned 1,100,000 rows into 50,000,000, of which a later filter keeps 1,000,000."));
  CHECK(by_filter.fixes.at(0).title == "Apply `(left.week = right.week)` sooner");
  CHECK(contains(by_filter.fixes.at(0).explanation, "becomes one of this join's keys"));

  const auto by_join = [](std::string_view type) {
    return fan_out_in(joining(5e7, "BroadcastHashJoin [week#12L], [id#21L], Inner, BuildRight, false @ 1e6",
                              "Scan weeks [id#21L] id:bigint @ 10", 16, type));
  };
  CHECK(contains(by_join("Inner").title, "a later join with `weeks` keeps"));
  CHECK(contains(by_join("Inner").fixes.at(0).explanation, "only the columns of `stock`"));
  // Dropping rows of stock first would turn them into NULLs instead.
  CHECK_FALSE(contains(by_join("LeftOuter").fixes.at(0).explanation, "only the columns"));
}

TEST_CASE("join-fan-out: rows that nothing drops warn only when they are very many") {
  CHECK(found_in(joining(5e7)) == "join-fan-out warning");
  CHECK(fan_out_in(joining(1e7)).severity == Severity::info);
  CHECK(fix_kinds(fan_out_in(joining(5e7, "Filter (week#2L < week#12L) @ 3e7"))) == "check-keys");
  CHECK(fix_kinds(fan_out_in(joining(5e7, "HashAggregate(keys=[shop#3L], functions=[]) @ 90"))) == "distinct-first");
  CHECK(fan_out_in(load_run("small-self-join")).severity == Severity::info);
}

TEST_CASE("join-fan-out: near misses and lookalikes") {
  CHECK(found_in(joining(3e6, "Filter (week#2L = week#12L) @ 10")).empty());
  // As many rows, from an explode above a join on a unique key.
  CHECK(found_in(joining(1e6, "Generate explode(tags#4), false, [tag#5] @ 5e7")).empty());
  // One task among ordinary ones is skew, and a nested loop has its own rule.
  CHECK_FALSE(contains(found_in(load_run("row-explosion")), "join-fan-out"));
  CHECK_FALSE(contains(found_in(load_run("range-join")), "join-fan-out"));
}

TEST_CASE("join-fan-out does not take a later stage's unfinished count for rows dropped") {
  const auto with_records_read = [](double records) {
    Application app = MadeRun().scan(ordinary(16, {}, {.ms = 10'000})).app;
    add_measured_plan(app, fmt::format(R"(
      Filter (week#2L = week#12L) @ 1000
        Exchange RoundRobinPartitioning(200) @ shuffle records written=5e7; records read={}
          BroadcastHashJoin [item#1L], [item#11L], Inner, BuildRight, false @ 5e7
            Scan sales [item#1L,week#2L] item:bigint,week:bigint @ 1e6
            Scan stock [item#11L,week#12L] item:bigint,week:bigint @ 1e5)",
                                       records));
    // The stage ran the join, whose count is the plan's fourth.
    app.stages.back().accumulators = {{.accumulator_id = 4, .total = 50'000'000}};
    return fix_kinds(fan_out_in(app));
  };
  CHECK(with_records_read(5e7) == "narrow-first");
  CHECK(with_records_read(2000) == "check-keys");
}

TEST_CASE("join-fan-out counts every input of a union") {
  Application app = MadeRun().scan(ordinary(16, {}, {.ms = 10'000})).app;
  add_measured_plan(app, R"(
    BroadcastHashJoin [item#1L], [item#11L], Inner, BuildRight, false @ 5e7
      Union
        Scan new [item#1L] item:bigint @ 1e5
        Scan old [item#2L] item:bigint @ 9e5
      BroadcastExchange HashedRelationBroadcastMode @ 1e5
        Scan stock [item#11L] item:bigint)");
  CHECK(contains(fan_out_in(app).title, "turned 1,100,000 rows"));
}

}  // namespace skewscope::test
