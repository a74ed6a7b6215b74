#include "analyzer/diagnosis/plan/window_stack.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/diagnosis/plan/data_type.h"
#include "analyzer/diagnosis/plan/lineage.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// Empty for floating-point numbers, whose sum depends on the order of its terms, and for unknown types.
std::string type_of_sum(std::string_view type) {
  if (integer_rank(type) > 0) return "bigint";
  const auto precision = parse_integer(before(after(type, "decimal("), ","));
  const auto scale = parse_integer(before(after(type, ","), ")"));
  // Spark gives a sum ten more digits. Adding two sums takes eleven more again, and past 38 it would round.
  constexpr std::int64_t more_digits = 10;
  constexpr std::int64_t max_precision = 17;
  if (!precision || !scale || *precision > max_precision) return {};
  return fmt::format("decimal({},{})", *precision + more_digits, *scale);
}

bool is_divisible(const PlanIndex& plan, NodeId window, StackedCall& call) {
  if (call.function->kind != Expression::Kind::call || call.frame == WindowCall::Frame::other) return false;
  // Without an order, "so far" is whatever order the rows happen to have.
  if (!call.is_total() && call.order.empty()) return false;
  const std::string_view name = call.name();
  if (call.is_ranking() || name == "count" || name == "min" || name == "max") return true;
  if (name != "sum" && name != "avg") return false;
  const std::string_view type = type_of(*as_written(plan, plan.input(window), call.function->operands.front()));
  if (call.is_total()) return integer_rank(type) > 0 || is_decimal(type);
  call.sum_type = type_of_sum(type);
  // A decimal's mean is rounded in ways that differ with its precision.
  return name == "sum" ? !call.sum_type.empty() : integer_rank(type) > 0;
}

bool has_same_keys(const PlanIndex& plan, NodeId one, NodeId other) {
  const auto texts_of = [&](NodeId window) {
    std::vector<std::string_view> texts;
    for (const Key& key : read_window(plan, window).keys.items)
      texts.push_back(as_written(plan, window, key.value)->text);
    return texts;
  };
  return texts_of(one) == texts_of(other);
}

bool add_window(const PlanIndex& plan, NodeId node, WindowStack& stack) {
  const WindowStep step = read_window(plan, node);
  if (stack.top == no_node) stack.keys = step.keys;
  if (!step.is_whole) return false;
  for (const WindowCall& own : step.calls) {
    StackedCall call{own, step.order};
    if (!is_divisible(plan, node, call)) return false;
    if (!is_temporary(plan, node, *call.column)) stack.results.push_back({call.column, call.column});
    stack.calls.push_back(std::move(call));
  }
  stack.top = node;
  return true;
}

// The next window by the same keys, above or below, if nothing between them changes the rows. Spark shuffles again
// for it where it has not seen that two computed keys are the same.
NodeId next_window(const PlanIndex& plan, NodeId from, bool upwards) {
  using enum NodeKind;
  constexpr std::array passing = {project, plumbing, sort, shuffle_reader, exchange};
  const auto step = [&](NodeId node) { return upwards ? plan[node].parent : plan.input(node); };
  for (NodeId node = step(from); node != no_node; node = step(node)) {
    const NodeKind kind = plan.kind(node);
    if (kind == NodeKind::window) return has_same_keys(plan, from, node) ? node : no_node;
    const auto is_users_alias = [&](const Output& output) {
      return output.is_alias && !is_temporary(plan, node, *output.column);
    };
    if (std::ranges::count(passing, kind) == 0 ||
        (kind == project && std::ranges::any_of(read_projection(plan, node).items, is_users_alias)))
      break;
  }
  return no_node;
}

// A call inside a larger expression gets a temporary name, and the projection above gives the user's column.
bool add_derived_results(const PlanIndex& plan, WindowStack& stack) {
  NodeId above = plan[stack.top].parent;
  while (above != no_node && (plan.kind(above) == NodeKind::plumbing || plan.kind(above) == NodeKind::filter))
    above = plan[above].parent;
  const Outputs outputs =
      above != no_node && plan.kind(above) == NodeKind::project ? read_projection(plan, above) : Outputs();
  std::vector<ColumnId> unnamed;
  for (const StackedCall& call : stack.calls) {
    if (is_temporary(plan, stack.top, *call.column)) unnamed.push_back(call.column->id);
  }
  const auto is_in = [](std::string_view text) {
    return [text](ColumnId id) { return find_id(text, id) != std::string::npos; };
  };
  for (const Output& output : outputs.items) {
    if (std::ranges::any_of(unnamed, is_in(output.definition)))
      stack.results.push_back({output.column, parse_expression(output.definition, plan.names())});
  }
  // In the order in which the job has them.
  std::ranges::stable_sort(stack.results, {}, [&](const WindowResult& result) {
    return std::ranges::find(outputs.items, result.column->id, [](const Output& output) { return output.column->id; });
  });
  return unnamed.empty() || (outputs.is_whole && std::ranges::all_of(unnamed, is_in(plan.list_text(above))));
}

// All must sort first by the same column, and none may need another's result.
bool share_ranges(const PlanIndex& plan, const WindowStack& stack) {
  const auto uses_a_call = [&](const Expr& expression) {
    return std::ranges::any_of(columns_in(as_written(plan, stack.top, expression)), [&](const Expr& column) {
      return std::ranges::count(stack.calls, column->id, [](const StackedCall& call) { return call.column->id; }) > 0;
    });
  };
  const auto sorts_by = [&](const SortKey& key) {
    return std::tuple(as_written(plan, stack.top, key.value)->text, key.descends, key.nulls_first);
  };
  return std::ranges::all_of(stack.calls, [&](const StackedCall& call) {
    return !uses_a_call(call.function) && std::ranges::none_of(call.order, uses_a_call, &SortKey::value) &&
           (call.is_total() || sorts_by(call.order.front()) == sorts_by(stack.first_sort_key()));
  });
}

}  // namespace

std::string_view StackedCall::name() const { return before(function->form->printed, "("); }

bool WindowStack::has_only_totals() const { return std::ranges::all_of(calls, &StackedCall::is_total); }

const SortKey& WindowStack::first_sort_key() const {
  return std::ranges::find_if_not(calls, &StackedCall::is_total)->order.front();
}

std::optional<WindowStack> read_divisible_windows(const PlanIndex& plan, NodeId window) {
  NodeId lowest = window;
  for (NodeId node = window; node != no_node; node = next_window(plan, node, false)) lowest = node;
  WindowStack stack{.input = plan.input(lowest)};
  for (NodeId node = lowest; node != no_node; node = next_window(plan, node, true)) {
    if (!add_window(plan, node, stack)) return std::nullopt;
  }
  if (stack.input == no_node || stack.calls.empty() || !add_derived_results(plan, stack) || !share_ranges(plan, stack))
    return std::nullopt;
  return stack;
}

bool ranges_are_even(std::string_view type) {
  return integer_rank(type) > 0 || is_decimal(type) || type == "date" || type == "timestamp";
}

}  // namespace skewscope
