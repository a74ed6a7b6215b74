// What a plan node's one line of text says: join type, keys, partitioning and table.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/diagnosis/plan/expression.h"
#include "analyzer/diagnosis/plan/tables.h"

namespace skewscope {

enum class Side : std::uint8_t { left, right };
enum class JoinType : std::uint8_t { inner, cross, left, right, full, semi, anti, existence };

constexpr std::array<std::string_view, 2> side_names = {"left", "right"};
constexpr std::array<std::string_view, 8> join_type_names = {"inner",      "cross", "left", "right",
                                                             "full outer", "semi",  "anti", "existence"};

constexpr Side opposite(Side side) { return side == Side::left ? Side::right : Side::left; }

// Whether the join returns this side's rows that match nothing.
bool keeps_unmatched(JoinType type, Side side);
bool aqe_can_split(JoinType type, Side side);
bool can_broadcast(JoinType type, Side side);

struct JoinText {
  JoinType type = JoinType::inner;
  std::array<std::vector<Key>, 2> side_keys;
  std::optional<Side> build_side;
  std::string condition;  // beyond the equal keys, without ids

  const std::vector<Key>& keys(Side side) const { return side_keys.at(static_cast<std::size_t>(side)); }
  std::vector<std::string> columns() const { return columns_of(side_keys[0], side_keys[1]); }
};

JoinText parse_join(const PlanNode& node);

struct Partitioning {
  enum class Scheme : std::uint8_t { unknown, hash, range, round_robin, single };
  // Spark 3.1 and later print who asked for the shuffle.
  enum class Origin : std::uint8_t { unknown, planner, repartition, rebalance };

  Scheme scheme = Scheme::unknown;
  Origin origin = Origin::unknown;
  std::vector<Key> keys;
  std::int64_t partitions = 0;
};

Partitioning parse_partitioning(const PlanNode& exchange);

struct AggregateText {
  std::vector<Key> keys;
  std::vector<std::string> functions;  // without ids
  bool partial = false;
};

AggregateText parse_aggregate(const PlanNode& node);

struct WindowText {
  std::vector<std::string> functions;  // without ids
  std::vector<Key> keys;
  std::vector<std::string> order;  // with ids and directions
};

WindowText parse_window(const PlanNode& node);

// The type of a column in a scan's schema, such as "bigint"; empty when the log does not give it.
std::string type_in_scan(const PlanNode& scan, std::string_view column);

}  // namespace skewscope
