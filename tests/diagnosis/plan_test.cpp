#include <doctest/doctest.h>

#include "analyzer/diagnosis/plan/plan_text.h"

namespace skewscope::test {

using Names = std::vector<std::string>;

TEST_CASE("keys keep awkward names whole, and see through casts and wrappers") {
  CHECK(parse_key("shop id#3L").columns == Names{"shop id"});
  CHECK(parse_key("count(1)#25L DESC NULLS LAST").columns == Names{"count(1)"});
  CHECK(parse_key("cast(id#1 as decimal(12,2))").cast_type == "decimal(12,2)");
  CHECK(parse_key("knownfloatingpointnormalized(normalizenanandzero(price#4))").reference == "price#4");
  const Key computed = parse_key("concat(first#1, -, last#22)");
  CHECK_FALSE(computed.is_column());
  CHECK(computed.columns == Names{"first", "last"});
  CHECK(find_reference("a#12, a#1", "a#1") == 6);
}

TEST_CASE("joins of Spark and of Photon") {
  const JoinText safe = parse_join({.text = "SortMergeJoin [coalesce(a#1, 0), isnull(a#1), b#2], [coalesce(c#3, 0), "
                                            "isnull(c#3), b#4], FullOuter, (x#5 < y#6)"});
  CHECK(safe.type == JoinType::full);
  CHECK(safe.columns() == Names{"a", "b", "c"});
  CHECK(safe.keys(Side::left).at(0).null_safe);
  CHECK(safe.condition == "(x < y)");
  const JoinText photon = parse_join(
      {.text = "PhotonBroadcastHashJoin [a#812], [b#218], ExistenceJoin(exists#9), BuildRight, false, true"});
  CHECK(photon.type == JoinType::existence);
  CHECK(photon.build_side == Side::right);
  CHECK(photon.condition.empty());
}

TEST_CASE("which side of a join AQE can split, and which can be broadcast") {
  const auto sides = [](auto allows, JoinType type) {
    return std::string(allows(type, Side::left) ? "L" : "") + (allows(type, Side::right) ? "R" : "");
  };
  std::string table;
  for (std::size_t type = 0; type < join_type_names.size(); ++type)
    table += sides(aqe_can_split, static_cast<JoinType>(type)) + "/" +
             sides(can_broadcast, static_cast<JoinType>(type)) + " ";
  CHECK(table == "LR/LR LR/LR L/R R/L / L/R L/R /R ");
}

TEST_CASE("partitionings") {
  const auto of = [](const char* text) { return parse_partitioning({.text = text}); };
  CHECK(of("Exchange hashpartitioning(a#1, b#2L, 200), REPARTITION_BY_COL, [plan_id=5]").origin ==
        Partitioning::Origin::repartition);
  CHECK(of("Exchange(coordinator id: 7) hashpartitioning(a#1, 48), coordinator[target size: 64]").partitions == 48);
  CHECK(of("PhotonShuffleExchangeSink SinglePartition").partitions == 1);
  CHECK(of("Exchange RoundRobinPartitioning(1), REPARTITION_BY_NUM, [id=#9]").scheme ==
        Partitioning::Scheme::round_robin);
  CHECK(columns_of(of("Exchange rangepartitioning(a#1 ASC NULLS FIRST, 8), true").keys) == Names{"a"});
}

TEST_CASE("tables") {
  const auto at = [](const char* location) {
    return parse_scan({.name = "Scan parquet ", .metadata = {{"Location", location}}});
  };
  CHECK(at("InMemoryFileIndex(1 paths)[s3://lake/orders/day=2026-01-01]").name == "orders");
  CHECK(at("InMemoryFileIndex(1 paths)[s3://lake/orders]").path == "s3://lake/orders");
  CHECK(at("InMemoryFileIndex(3 paths)[s3://lake/orders/part-0.parquet, ...]").path.empty());
  CHECK(at("InMemoryFileIndex[s3://lake/ord...").path.empty());
  CHECK(at("PreparedDeltaFileIndex(1 paths)[dbfs:/orders]").format == "delta");
  CHECK(parse_scan({.name = "Scan hive spark_catalog.sales.orders"}).catalog_name == "sales.orders");
  CHECK(parse_scan({.name = "Scan JDBCRelation(orders) [numPartitions=1] "}).format == "jdbc");
  const PlanNode scan{.metadata = {{"ReadSchema", "struct<m:map<string,int>,Price:decimal(9,2),id:int>"}}};
  CHECK(type_in_scan(scan, "price") == "decimal(9,2)");
  CHECK(type_in_scan(scan, "id") == "int");
}

}  // namespace skewscope::test
