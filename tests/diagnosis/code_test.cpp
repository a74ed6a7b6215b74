// The code of fixes, where a slip would change rows without a word. scripts/generate-queries runs such code on Spark.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "analyzer/model/text.h"
#include "tests/diagnosis/made_plan.h"

namespace skewscope::test {
namespace {

constexpr std::string_view orders_scan = "Scan orders [id#1L,shop#2,at#3] id:bigint,shop:int,at:timestamp";
constexpr std::string_view shops_scan = "Scan shops [shop#11,day#12,open#13] shop:int,day:date,open:boolean";

// The lines above the join, and the lines of each side.
MadePlan joining(std::string_view top, std::string_view left = orders_scan, std::string_view right = shops_scan) {
  return MadePlan(fmt::format("{}\n    {}\n    {}", top, left, right));
}

std::string broadcast_sql(const MadePlan& plan, bool has_except = true) {
  const std::string sql =
      code_in(broadcast_code(plan.target(has_except), plan.first(NodeKind::shuffle_join), Side::right));
  return sql.substr(sql.rfind('\n') + 1);
}

Snippets salted_code(const MadePlan& plan, bool has_except = true) {
  return salted_join_code(plan.target(has_except), plan.first(NodeKind::shuffle_join), Side::left, {2, 16});
}

std::optional<WindowStack> windows_in(const MadePlan& plan) { return read_divisible_windows(*plan, 0); }

MadePlan window_over(std::string_view call, std::string_view frame, std::string_view order = "") {
  return MadePlan(
      fmt::format("Window [{} windowspecdefinition(k#1, specifiedwindowframe({})) AS v#9], [k#1]{}\n"
                  "  Scan t [k#1,n#2,x#3] k:int,n:int,x:double",
                  call, frame, order));
}

}  // namespace

TEST_CASE("a key keeps its cast and its null-safety, and the join its condition") {
  CHECK(
      broadcast_sql(joining("SortMergeJoin [coalesce(shop#2, 0), isnull(shop#2), cast(at#3 as date)], "
                            "[coalesce(shop#11, 0), isnull(shop#11), day#12], LeftOuter, ((id#1L > 5) OR open#13)")) ==
      "SELECT /*+ BROADCAST(r) */ * FROM orders_df l LEFT JOIN shops_df r ON l.`shop` <=> r.`shop` AND "
      "CAST(l.`at` AS date) = r.`day` AND ((l.`id` > 5L) OR r.`open`)");
}

TEST_CASE("what is not certain is a marked hole") {
  CHECK(broadcast_sql(joining("SortMergeJoin [mystery(shop#2)], [shop#11], Inner, other(id#1L, day#12)"))
            .ends_with("ON <left key> = r.`shop` AND (<other condition>)"));
  CHECK(broadcast_sql(joining("SortMergeJoin [shop#2, ... 3 more fields], [shop#11, ... 3 more fields], Inner"))
            .ends_with("ON <join condition>"));
  CHECK(broadcast_sql(joining("SortMergeJoin [shop#2], [shop#11], LeftOuter, (cast(id#1L as string) = gate#1)"))
            .ends_with("(<other condition>)"));
  CHECK(broadcast_sql(joining("SortMergeJoin [shop#2], [shop#11], LeftSingle")).empty());
}

TEST_CASE("keys of one name stand in the result as they do in the job's") {
  const auto below = [](std::string_view projection, std::string_view type) {
    const std::string sql =
        broadcast_sql(joining(fmt::format("{}\n  SortMergeJoin [shop#2], [shop#11], {}", projection, type)));
    return std::string(after(sql, "*/ "));
  };
  CHECK(below("Project [shop#2, id#1L]", "Inner") == "* FROM orders_df l JOIN shops_df r USING (`shop`)");
  CHECK(below("Project [id#1L, shop#2]", "Inner").starts_with("* EXCEPT (r.`shop`) FROM"));
  CHECK(below("Project [shop#2, shop#11]", "Inner") == "* FROM orders_df l JOIN shops_df r ON l.`shop` = r.`shop`");
  CHECK(contains(below("Project [coalesce(shop#2, shop#11) AS shop#20]", "FullOuter"), "USING"));
  // USING would fill in the right side's key where the job has NULL.
  CHECK_FALSE(contains(below("Project [shop#2, id#1L]", "FullOuter"), "USING"));
}

TEST_CASE("a table is read with the filters and columns that the plan has") {
  const MadePlan plan = joining("SortMergeJoin [store#5], [shop#11], Inner", R"(Project [id#1L, shop#2 AS store#5]
      Filter ((isnotnull(id#1L) AND (id#1L > 5)) AND isnotnull(shop#2))
        Scan orders [id#1L,shop#2,dt#4] id:bigint,shop:int WHERE (dt#4 = 2026-01-01))");
  CHECK(contains(
      code_in(salted_code(plan)),
      "orders_df AS (SELECT `id`, `shop` AS `store` FROM parquet.`/orders` WHERE `dt` = '2026-01-01' AND `id` > 5L)"));
  // NULL keys never reach an inner join, so the census leaves them out too.
  CHECK(contains(code_in(census_code(plan.target(), 1, keys_of(*plan, 0))), "`id` > 5L AND `shop` IS NOT NULL"));
}

TEST_CASE("a filter that is not understood is left to the user's DataFrame, and named") {
  const MadePlan plan = joining("SortMergeJoin [shop#2], [shop#11], LeftOuter", orders_scan,
                                fmt::format("Filter (mystery(day#12) AND open#13)\n      {}", shops_scan));
  const std::string python = salted_code(plan).at(0).code;
  CHECK(contains(python, "# shops_df: your DataFrame"));
  CHECK(contains(python, "in a join's ON: mystery(day)\n"));
  CHECK(contains(python, R"(shops_df.where("`open`"))"));
}

TEST_CASE("a salt is the same when a task is retried, and rows that may change are kept") {
  const auto with_left = [](std::string_view step) {
    return salted_code(
        joining("SortMergeJoin [shop#2], [shop#11], Inner",
                fmt::format("{}\n      Scan orders [id#1L,shop#2,tags#3] id:bigint,shop:int,tags:map<int,int>", step)));
  };
  CHECK(contains(code_in(with_left("Project [id#1L, shop#2]")), "pmod(monotonically_increasing_id(), 16)"));
  const char* const after_shuffle =
      "Window [count(1) windowspecdefinition(id#1L, specifiedwindowframe(RowFrame, unboundedpreceding$(), "
      "unboundedfollowing$())) AS n#9L], [id#1L]";
  CHECK(contains(code_in(with_left(after_shuffle)), "pmod(hash(1, l.`id`, l.`n`), 16)"));
  for (const char* step : {"Filter (rand(7) < 0.5)", "Sample 0.0, 0.5, false, 7", "GlobalLimit 10",
                           "BatchEvalPython [f(id#1L)#8], [pythonUDF0#9]"}) {
    INFO(step);
    CHECK(contains(code_in(with_left(step), "pyspark"), "orders_df.localCheckpoint()"));
    CHECK(code_in(with_left(step)).empty());
  }
}

TEST_CASE("helper columns avoid the job's names, and are gone from the result") {
  const MadePlan plan =
      joining("SortMergeJoin [shop#2], [shop#11], Inner", "Scan orders [shop#2,_SKEW_salt#3] shop:int,_SKEW_salt:int");
  CHECK(contains(code_in(salted_code(plan)), "SELECT * EXCEPT (_skew_x_salt, _skew_x_copy) FROM"));
  CHECK(contains(code_in(salted_code(plan, false)), "SELECT l.`shop`, l._SKEW_salt, r.`shop`, r.`day`, r.`open` FROM"));
  const MadePlan wide =
      joining("SortMergeJoin [shop#2], [shop#11], Inner", "Scan orders [shop#2,... 30 more fields] shop:int");
  CHECK(code_in(salted_code(wide, false)).empty());
  CHECK(contains(code_in(salted_code(wide, false), "pyspark"), R"(.drop("_skew_salt", "_skew_copy"))"));
}

TEST_CASE("SQL does not list columns where Spark may have moved a constant one above the step") {
  const MadePlan plan = joining("Project [id#1L, web AS source#9]\n  SortMergeJoin [shop#2], [shop#11], Inner");
  CHECK(code_in(salted_code(plan, false)).empty());
  CHECK(contains(code_in(salted_code(plan)), "SELECT * EXCEPT"));
  const MadePlan drawn = joining("Project [id#1L, rand(7) AS draw#9]\n  SortMergeJoin [shop#2], [shop#11], Inner");
  CHECK_FALSE(code_in(salted_code(drawn, false)).empty());
}

TEST_CASE("a window is computed in parts only where that gives the same values") {
  constexpr std::string_view so_far = "RowFrame, unboundedpreceding$(), currentrow$()";
  constexpr std::string_view all = "RowFrame, unboundedpreceding$(), unboundedfollowing$()";
  constexpr std::string_view by_n = ", [n#2 DESC NULLS FIRST]";
  CHECK(windows_in(window_over("sum(n#2)", all))->has_only_totals());
  CHECK_FALSE(windows_in(window_over("sum(n#2)", so_far, by_n))->has_only_totals());
  CHECK_FALSE(windows_in(window_over("count(1)", so_far)));
  CHECK_FALSE(windows_in(window_over("sum(x#3)", all)));
  CHECK_FALSE(windows_in(window_over("sum(n#2)", "RowFrame, -2, currentrow$()", by_n)));
  // Spark prints no IGNORE NULLS.
  CHECK_FALSE(windows_in(window_over("lag(n#2, -1, null)", "RowFrame, -1, -1", by_n)));

  const MadePlan ranked = window_over("rank(n#2)", so_far, by_n);
  const std::string sql = code_in(window_in_ranges_code(ranked.target(), *windows_in(ranked), {2, 16}));
  CHECK(contains(sql, "ORDER BY _skew_key_range DESC NULLS FIRST"));
  CHECK(contains(sql, "ORDER BY l.`n` DESC NULLS FIRST"));
}

}  // namespace skewscope::test
