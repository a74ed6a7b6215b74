#include "analyzer/diagnosis/plan/plan_text.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

using Arguments = std::vector<std::string_view>;

Arguments node_arguments(const PlanNode& node) { return split_arguments(after(node.text, " ")); }

std::optional<JoinType> join_type_named(std::string_view word) {
  constexpr auto words = std::to_array<std::pair<std::string_view, JoinType>>({{"Inner", JoinType::inner},
                                                                               {"Cross", JoinType::cross},
                                                                               {"LeftOuter", JoinType::left},
                                                                               {"LeftSingle", JoinType::left},
                                                                               {"RightOuter", JoinType::right},
                                                                               {"FullOuter", JoinType::full},
                                                                               {"LeftSemi", JoinType::semi},
                                                                               {"LeftAnti", JoinType::anti},
                                                                               {"ExistenceJoin", JoinType::existence}});
  for (const auto& [name, type] : words) {
    if (before(word, "(") == name) return type;
  }
  return std::nullopt;
}

// The list that follows "keys=" or "functions=".
Arguments labelled_list(std::string_view text, std::string_view label) {
  const Arguments rest = split_arguments(after(text, label));
  if (rest.empty()) return {};
  return arguments_of(rest.front().substr(0, rest.front().rfind(']') + 1)).value_or(Arguments());
}

}  // namespace

bool keeps_unmatched(JoinType type, Side side) {
  if (type == JoinType::full) return true;
  if (side == Side::right) return type == JoinType::right;
  return type == JoinType::left || type == JoinType::anti || type == JoinType::existence;
}

bool aqe_can_split(JoinType type, Side side) {
  return type != JoinType::existence && can_broadcast(type, opposite(side));
}

bool can_broadcast(JoinType type, Side side) {
  if (type == JoinType::inner || type == JoinType::cross) return true;
  return type != JoinType::full && (side == Side::left) == (type == JoinType::right);
}

JoinText parse_join(const PlanNode& node) {
  JoinText join{.type = contains(node.name, "Cartesian") ? JoinType::cross : JoinType::inner};
  std::size_t lists = 0;
  for (const std::string_view argument : node_arguments(node)) {
    if (const auto list = arguments_of(argument)) {
      if (lists < 2) join.side_keys.at(lists++) = parse_keys(*list);
    } else if (const auto type = join_type_named(argument)) {
      join.type = *type;
    } else if (argument == "BuildLeft" || argument == "BuildRight") {
      join.build_side = argument == "BuildLeft" ? Side::left : Side::right;
    } else if (contains(argument, "#") && join.condition.empty()) {
      join.condition = without_ids(argument);
    }
  }
  return join;
}

Partitioning parse_partitioning(const PlanNode& exchange) {
  using enum Partitioning::Scheme;
  Partitioning result;
  // Spark 2's adaptive exchanges print their coordinator before the partitioning.
  const std::string_view text = contains(exchange.text, "(coordinator id") ? after(exchange.text, ") ") : "";
  for (const std::string_view argument : text.empty() ? node_arguments(exchange) : split_arguments(text)) {
    const std::string_view name = before(argument, "(");
    if (name.starts_with("ENSURE_REQ")) result.origin = Partitioning::Origin::planner;
    if (name.starts_with("REPARTITION")) result.origin = Partitioning::Origin::repartition;
    if (name.starts_with("REBALANCE")) result.origin = Partitioning::Origin::rebalance;
    const std::string lower_name = lower_case(name);
    if (contains(lower_name, "singlepartition")) result = {.scheme = single, .partitions = 1};
    if (!lower_name.ends_with("partitioning")) continue;
    Arguments list = arguments_of(argument, name).value_or(Arguments());
    if (list.empty()) continue;
    if (contains(lower_name, "hash")) result.scheme = hash;
    if (contains(lower_name, "range")) result.scheme = range;
    if (contains(lower_name, "roundrobin")) result.scheme = round_robin;
    result.partitions = std::clamp<std::int64_t>(parse_integer(list.back()).value_or(0), 0, INT32_MAX);
    list.pop_back();
    result.keys = parse_keys(list);
  }
  return result;
}

AggregateText parse_aggregate(const PlanNode& node) {
  AggregateText aggregate;
  Arguments keys = labelled_list(node.text, contains(node.text, "keys=") ? "keys=" : "key=");
  // Grouped functions print their keys as the first list.
  if (!contains(node.text, "functions=")) {
    const Arguments arguments = node_arguments(node);
    const auto list = std::ranges::find_if(arguments, [](std::string_view text) { return text.starts_with('['); });
    if (list != arguments.end()) keys = arguments_of(*list).value_or(Arguments());
  }
  aggregate.keys = parse_keys(keys);
  for (const std::string_view function : labelled_list(node.text, "functions=")) {
    aggregate.partial |= function.starts_with("partial_");
    aggregate.functions.push_back(without_ids(function));
  }
  return aggregate;
}

WindowText parse_window(const PlanNode& node) {
  WindowText window;
  // Empty lists are not printed, so each is known by what it holds.
  for (const std::string_view argument : node_arguments(node)) {
    const Arguments list = arguments_of(argument).value_or(Arguments());
    if (list.empty()) continue;
    if (contains(argument, "windowspecdefinition")) {
      for (const std::string_view function : list) window.functions.push_back(without_ids(function));
    } else if (contains(list.front(), " NULLS ")) {
      window.order.assign(list.begin(), list.end());
    } else {
      window.keys = parse_keys(list);
    }
  }
  return window;
}

std::string type_in_scan(const PlanNode& scan, std::string_view column) {
  const std::string_view fields = after(schema_of(scan), "struct<");
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < fields.size() && depth >= 0; ++at) {
    if (fields[at] == '<' || fields[at] == '(') ++depth;
    if (fields[at] == '>' || fields[at] == ')') --depth;
    if (depth > 0 || (depth == 0 && fields[at] != ',')) continue;
    const std::string_view field = fields.substr(start, at - start);
    if (boost::iequals(before(field, ":"), column)) return std::string(after(field, ":"));
    start = at + 1;
  }
  return {};
}

}  // namespace skewscope
