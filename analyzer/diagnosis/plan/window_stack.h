// The windows by one set of keys, read as one step, and whether they can be computed in parts.
#pragma once

#include <optional>
#include <string>

#include "analyzer/diagnosis/plan/steps.h"

namespace skewscope {

struct StackedCall : WindowCall {
  std::vector<SortKey> order;
  std::string sum_type;  // of a running sum

  std::string_view name() const;
  bool is_ranking() const { return name() == "row_number" || name() == "rank" || name() == "dense_rank"; }
  // The same for every row of a key.
  bool is_total() const { return frame == Frame::whole; }
};

// A column that the step adds: a call's own, or one computed from calls.
struct WindowResult {
  Expr column;
  Expr value;
};

struct WindowStack {
  NodeId input = no_node;  // of the lowest window
  NodeId top = no_node;
  Keys keys;
  std::vector<StackedCall> calls;
  std::vector<WindowResult> results;

  bool has_only_totals() const;
  // Of the calls that are no totals, which all have the same.
  const SortKey& first_sort_key() const;
};

// Nothing unless every call gives exactly the same values when it is computed in parts.
std::optional<WindowStack> read_divisible_windows(const PlanIndex& plan, NodeId window);

// Whether values of this type can be cut into ranges of equal width, through a double that keeps their order.
bool ranges_are_even(std::string_view type);

}  // namespace skewscope
