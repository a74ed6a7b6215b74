// Operators, and the way of a column from a key down to its table.
#include <doctest/doctest.h>

#include "analyzer/diagnosis/plan/data_type.h"
#include "analyzer/diagnosis/plan/lineage.h"
#include "analyzer/diagnosis/plan/operation.h"
#include "tests/diagnosis/made_plan.h"

namespace skewscope::test {

using Names = std::vector<std::string>;

TEST_CASE("a join's keys, type and condition") {
  const MadePlan plan(
      "SortMergeJoin [knownfloatingpointnormalized(normalizenanandzero(coalesce(a#1, 0.0))), isnull(a#1), b#2], "
      "[knownfloatingpointnormalized(normalizenanandzero(coalesce(c#3, 0.0))), isnull(c#3), b#4], FullOuter, (x#5 < "
      "y#6)");
  const JoinStep join = read_join(*plan, 0);
  CHECK(join.type == JoinType::full);
  CHECK(key_paths(*plan, 0) == Names{"a", "b", "c"});
  CHECK(join.pairs_keys());
  CHECK(join.keys(Side::left)[0].null_safe);
  CHECK_FALSE(join.keys(Side::left)[1].null_safe);
  CHECK(join.condition->text == "(x#5 < y#6)");
}

TEST_CASE("a join's type is read or unknown, and never a default") {
  const auto type_in = [](const char* text) { return join_type_of(*MadePlan(text), 0); };
  CHECK(type_in(R"(SortMergeJoin [split(a#1, \(, -1)[0]], [b#2], LeftOuter)") == JoinType::left);
  CHECK(type_in("SortMergeJoin [a#1], [b#2], LeftOuter, (c#3 = x], Inner, y)") == JoinType::unknown);
  CHECK(type_in("SortMergeJoin [a#1], [b#2], Sideways") == JoinType::unknown);
  CHECK(label_of(*MadePlan("SortMergeJoin [a#1], [b#2], Sideways"), 0).starts_with("join "));
}

TEST_CASE("joins as each engine prints them") {
  for (const char* text : {
           "BroadcastHashJoin [a#1], [b#2], LeftOuter, BuildRight, (c#3 > 1), false",
           "CometBroadcastHashJoin [a#1], [b#2], LeftOuter, (c#3 > 1), BuildRight",
           "PhotonBroadcastHashJoin [a#1], [b#2], LeftOuter, BuildRight, (c#3 > 1), false, true",
           "GpuBroadcastHashJoin [a#1], [b#2], LeftOuter, GpuBuildRight, (c#3 > 1), false",
       }) {
    INFO(text);
    const MadePlan plan(text);
    const JoinStep join = read_join(*plan, 0);
    CHECK(join.type == JoinType::left);
    CHECK(join.build_side == Side::right);
    CHECK(join.condition->text == "(c#3 > 1)");
  }
  const MadePlan sized("GpuShuffledSymmetricHashJoin Inner, [a#1], [b#2], false, 1073741824");
  CHECK(key_paths(*sized, 0) == Names{"a", "b"});
  CHECK_FALSE(is_understood(*read_join(*sized, 0).condition));
  CHECK(join_type_of(*MadePlan("PhotonBroadcastNestedLoopJoin Inner, BuildRight"), 0) == JoinType::inner);
  CHECK(join_type_of(*MadePlan("SortMergeJoin [a#1], [b#2], ExistenceJoin(exists#9)"), 0) == JoinType::existence);
}

TEST_CASE("a list that Spark cut short is not taken for the whole") {
  const MadePlan plan("SortMergeJoin [a#1, b#2, ... 3 more fields], [c#3, d#4, ... 3 more fields], Inner");
  CHECK_FALSE(read_join(*plan, 0).pairs_keys());
  CHECK(key_paths(*plan, 0) == Names{"a", "b", "c", "d"});
  CHECK(read_partitioning({.text = "Exchange hashpartitioning(a#1, ... 4 more fields), ENSURE_REQUIREMENTS"})
            .partitions == 0);
}

TEST_CASE("which side of a join AQE can split, and which can be broadcast") {
  const auto sides = [](auto allows, JoinType type) {
    return std::string(allows(type, Side::left) ? "L" : "") + (allows(type, Side::right) ? "R" : "");
  };
  std::string table;
  for (std::size_t type = 0; type < join_type_names.size(); ++type)
    table += sides(aqe_can_split, static_cast<JoinType>(type)) + "/" +
             sides(can_broadcast, static_cast<JoinType>(type)) + " ";
  CHECK(table == "LR/LR LR/LR L/R R/L / L/R L/R /R / ");
}

TEST_CASE("partitionings") {
  const auto of = [](const char* text) { return read_partitioning({.text = text}); };
  CHECK(of("Exchange hashpartitioning(a#1, b#2L, 200), REPARTITION_BY_COL, [plan_id=5]").origin ==
        Partitioning::Origin::repartition);
  CHECK(of("Exchange(coordinator id: 7) hashpartitioning(a#1, 48), coordinator[target size: 64]").partitions == 48);
  CHECK(of("PhotonShuffleExchangeSink SinglePartition").partitions == 1);
  CHECK(of("GpuColumnarExchange gpuhashpartitioning(a#1, 8, Murmur3Mode), ENSURE_REQUIREMENTS").partitions == 8);
  CHECK(of("ColumnarExchange hashpartitioning(a#1, 9), ENSURE_REQUIREMENTS, [a#1], [OUTPUT] List(a:LongType)")
            .partitions == 9);
  CHECK(of("Exchange RoundRobinPartitioning(1), REPARTITION_BY_NUM, [id=#9]").scheme ==
        Partitioning::Scheme::round_robin);
  CHECK(key_paths(*MadePlan("Exchange rangepartitioning(a#1 ASC NULLS FIRST, 8), true"), 0) == Names{"a"});
}

TEST_CASE("the keys of aggregates, grouped functions and state") {
  for (const char* text : {
           "HashAggregate(keys=[k#1], functions=[sum(v#2)])",
           "CometHashAggregate [k#1, sum#5L], Final, [k#1], [sum(v#2)]",
           "FlatMapGroupsInPandas [k#1], score(k#1, v#2)#46, [k#48, score#49]",
           "StreamingDeduplicate [k#1-T1000ms], state info [ checkpoint = file:/c, opId = 0], 0, 0",
       }) {
    INFO(text);
    CHECK(key_paths(*MadePlan(text), 0) == Names{"k"});
  }
}

TEST_CASE("Spark's temporaries lead to the user's column, and its type") {
  const MadePlan plan(R"(
    Window [row_number() windowspecdefinition(_w0#50, at#6 ASC NULLS FIRST, specifiedwindowframe(RowFrame, unboundedpreceding$(), currentrow$())) AS n#47], [_w0#50], [at#6 ASC NULLS FIRST]
      Exchange hashpartitioning(_w0#50, 200), ENSURE_REQUIREMENTS
        Project [at#6, _extract_id#60 AS _w0#50]
          Project [at#6, ctx#3.device.id AS _extract_id#60]
            Scan events [ctx#3,at#6] ctx:struct<device:struct<id:string>>,at:timestamp)");
  CHECK(label_of(*plan, 0) == "window events by ctx.device.id");
  CHECK(type_of(*as_written(*plan, 1, keys_of(*plan, 0)[0].value)) == "string");
}

TEST_CASE("a temporary is written with the alias that the user's DataFrame has") {
  const MadePlan plan(R"(
    Exchange hashpartitioning(_w0#9, 200)
      Project [(x#1 + 1) AS x#5, ((x#1 + 1) % 10) AS _w0#9]
        Scan t [x#1] x:int)");
  const Exprs columns = columns_in(as_written(*plan, 1, keys_of(*plan, 0)[0].value));
  CHECK(columns.at(0)->id == 5);
}

TEST_CASE("a join's sides are named after the tables of its keys, also through a reused exchange") {
  const MadePlan plan(R"(
    SortMergeJoin [promo#3], [code#21], LeftOuter
      SortMergeJoin [item#2], [item#11], Inner
        Scan inventory [item#2] item:int
        Scan sales [item#11,promo#3] item:int,promo:int
      ReusedExchange [id#20L, code#21], Exchange hashpartitioning(code#31, 8)
        Exchange hashpartitioning(code#31, 8)
          Scan promotions [id#30L,code#31] id:bigint,code:smallint)");
  CHECK(label_of(*plan, 0) == "left join sales × promotions on promo");
  CHECK(type_of(*as_written(*plan, 4, read_join(*plan, 0).keys(Side::right)[0].value)) == "smallint");
}

TEST_CASE("types in a schema") {
  constexpr std::string_view schema = "struct<m:map<string,array<int>>,Price:decimal(9,2),id:int>";
  CHECK(field_type(schema, "price") == "decimal(9,2)");
  CHECK(field_type(schema, "id") == "int");
  CHECK(field_type(schema, "none").empty());
  CHECK(element_type(element_type(field_type(schema, "m"))) == "int");
}

}  // namespace skewscope::test
