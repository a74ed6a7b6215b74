// What a plan node's one line of text says: its join type, keys, partitioning, condition or outputs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/diagnosis/plan/parse_expression.h"
#include "analyzer/diagnosis/plan/plan_index.h"

namespace skewscope {

enum class JoinType : std::uint8_t { inner, cross, left, right, full, semi, anti, existence, unknown };

constexpr std::array<std::string_view, 9> join_type_names = {"inner", "cross", "left",      "right", "full outer",
                                                             "semi",  "anti",  "existence", ""};

// "left join", or a bare "join" when the type is unknown.
std::string join_noun(JoinType type);

// Whether the join returns this side's rows that match nothing.
bool keeps_unmatched(JoinType type, Side side);
// Whether its right side only says if there is a match.
inline bool is_lookup(JoinType type) {
  return type == JoinType::semi || type == JoinType::anti || type == JoinType::existence;
}
bool aqe_can_split(JoinType type, Side side);
bool can_broadcast(JoinType type, Side side);

struct Key {
  Expr value;
  bool null_safe = false;  // compared with <=>
};

// Of a join's side, a grouping or a partitioning.
struct Keys {
  std::vector<Key> items;
  bool is_whole = true;  // otherwise the items give only the columns that the text mentions

  std::size_t size() const { return items.size(); }
  bool empty() const { return items.empty(); }
  const Key& operator[](std::size_t at) const { return items[at]; }
  Exprs values() const;
};

struct JoinStep {
  JoinType type = JoinType::unknown;
  // A scalar subquery's join, which fails on a second match. No join in SQL or the API does that.
  bool is_single = false;
  std::array<Keys, 2> side_keys;
  std::optional<Side> build_side;
  Expr condition;  // beyond the equal keys; null when there is none

  const Keys& keys(Side side) const { return side_keys.at(static_cast<std::size_t>(side)); }
  // Whether each key on the left has its partner on the right.
  bool pairs_keys() const;
};

JoinStep read_join(const PlanIndex& plan, NodeId node);
// Without the cost of reading its expressions.
JoinType join_type_of(const PlanIndex& plan, NodeId node);

struct Partitioning {
  enum class Scheme : std::uint8_t { unknown, hash, range, round_robin, single };
  // Spark 3.1 and later print who asked for the shuffle.
  enum class Origin : std::uint8_t { unknown, planner, repartition, rebalance };

  Scheme scheme = Scheme::unknown;
  Origin origin = Origin::unknown;
  std::int64_t partitions = 0;  // 0 when a long list of keys hides it
  std::string_view key_text;
};

Partitioning read_partitioning(const PlanNode& exchange);
inline bool is_global_sort(const Partitioning& partitioning) {
  return partitioning.scheme == Partitioning::Scheme::range && partitioning.origin != Partitioning::Origin::repartition;
}
Keys keys_of(const Partitioning& partitioning, const PlanIndex& plan);

// An aggregate, a grouped function or a stream's state.
struct GroupingStep {
  Keys keys;
  std::string_view functions;  // as printed; empty for a distinct
};

GroupingStep read_grouping(const PlanIndex& plan, NodeId node);
bool is_partial_aggregate(const PlanIndex& plan, NodeId node);

struct SortKey {
  Expr value;
  bool descends = false;
  bool nulls_first = true;
};

// One column that a projection or window gives.
struct Output {
  Expr column;
  std::string_view definition;  // as printed; empty when the column is only passed on
  bool is_alias = false;        // a definition may be the empty string
};

struct Outputs {
  std::vector<Output> items;
  bool is_whole = false;
};

Outputs read_projection(const PlanIndex& plan, NodeId node);
Expr read_filter(const PlanIndex& plan, NodeId node);

struct WindowCall {
  enum class Frame : std::uint8_t { other, whole, running_rows, running_range };

  Expr column;
  Expr function;
  Frame frame = Frame::other;
};

struct WindowStep {
  std::vector<WindowCall> calls;
  Keys keys;
  std::vector<SortKey> order;
  bool is_whole = false;
};

WindowStep read_window(const PlanIndex& plan, NodeId node);

// The keys by which an exchange, a grouping or a window needs its rows; for a join, its left ones.
Keys keys_of(const PlanIndex& plan, NodeId node);

}  // namespace skewscope
