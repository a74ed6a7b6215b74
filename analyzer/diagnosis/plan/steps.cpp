#include "analyzer/diagnosis/plan/steps.h"

#include <re2/re2.h>

#include <algorithm>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr std::string_view between_lists = "], [";

Expr without_normalising(Expr key) {
  while (key->is("knownfloatingpointnormalized(") || key->is("normalizenanandzero(")) key = key->operands.front();
  return key;
}

// Spark prints a null-safe key as two, coalesce(k, 0) and isnull(k); here it is one.
Keys keys_in(std::string_view text, const ColumnNames& names) {
  const ExpressionList list = parse_expression_list(text, names);
  Keys keys{.is_whole = list.is_whole};
  for (std::size_t at = 0; at < list.items.size(); ++at) {
    const Expr value = without_normalising(list.items[at]);
    const Expr test = at + 1 < list.items.size() ? list.items[at + 1] : value;
    const bool null_safe = value->is("coalesce(") && value->operands.size() == 2 && test->is("isnull(") &&
                           value->operands.front()->text == test->operands.front()->text &&
                           value->operands.back()->kind == Expression::Kind::literal;
    keys.items.push_back({null_safe ? without_normalising(test->operands.front()) : value, null_safe});
    if (null_safe) ++at;
  }
  return keys;
}

// What is left over when the list was cut short stays in `text`.
std::vector<SortKey> take_sort_keys(std::string_view& text, const ColumnNames& names) {
  static const RE2 item(R"((?s)(.*?) (ASC|DESC) NULLS (FIRST|LAST)(?:, |$))");
  std::vector<SortKey> keys;
  re2::StringPiece rest(text.data(), text.size());
  re2::StringPiece value;
  re2::StringPiece direction;
  re2::StringPiece nulls;
  while (RE2::Consume(&rest, item, &value, &direction, &nulls)) {
    keys.push_back({without_normalising(parse_expression({value.data(), value.size()}, names)), direction == "DESC",
                    nulls == "FIRST"});
  }
  text = {rest.data(), rest.size()};
  return keys;
}

struct TypeWord {
  std::string_view word;
  JoinType type;
};

constexpr auto join_type_words = std::to_array<TypeWord>({{"Inner", JoinType::inner},
                                                          {"Cross", JoinType::cross},
                                                          {"LeftOuter", JoinType::left},
                                                          {"LeftSingle", JoinType::left},
                                                          {"RightOuter", JoinType::right},
                                                          {"FullOuter", JoinType::full},
                                                          {"LeftSemi", JoinType::semi},
                                                          {"LeftAnti", JoinType::anti},
                                                          {"ExistenceJoin", JoinType::existence}});

const TypeWord* join_type_at(std::string_view text) {
  const auto* const found = std::ranges::find(join_type_words, before(text, ",( "), &TypeWord::word);
  return found == join_type_words.end() ? nullptr : found;
}

// A join's text in its two parts: "[left keys], [right keys]", and the words and condition after that.
struct JoinParts {
  std::string_view lists;
  std::string_view rest;
  bool hides_condition = false;
};

// A literal could spell "], Inner" too. Where two places fit, the join is not read at all.
std::optional<JoinParts> parts_of_join(const PlanIndex& plan, NodeId node) {
  const std::string_view text = after(plan[node].text, " ");
  if (plan.kind(node) == NodeKind::nested_loop_join) return JoinParts{{}, text};
  constexpr std::string_view end_of_lists = "], ";
  // RAPIDS' sized joins print the type first, and flags after the condition, which is then not read.
  if (join_type_at(text) != nullptr) {
    const std::string_view lists = after(text, "[");
    const std::size_t end = lists.find(']', lists.find(between_lists) + 1);
    return JoinParts{lists.substr(0, end), before(text, ","), true};
  }
  std::optional<JoinParts> parts;
  for (std::size_t at = text.find(end_of_lists); at != nowhere; at = text.find(end_of_lists, at + 1)) {
    const std::string_view rest = text.substr(at + end_of_lists.size());
    if (join_type_at(rest) == nullptr) continue;
    if (parts) return std::nullopt;
    parts = {after(text.substr(0, at), "["), rest};
  }
  return parts;
}

// Engines print the type, the build side and their flags in different orders, before or after the condition.
std::string_view take_join_words(std::string_view rest, JoinStep& join) {
  const auto take = [&](std::string_view word) {
    if (word.starts_with("Gpu")) word.remove_prefix(3);
    if (word == "BuildLeft" || word == "BuildRight") {
      join.build_side = word == "BuildLeft" ? Side::left : Side::right;
    } else if (const TypeWord* type = join.type == JoinType::unknown ? join_type_at(word) : nullptr) {
      join.type = type->type;
      join.is_single = word == "LeftSingle";
    } else {
      return word == "true" || word == "false" || word.starts_with("isSkew") || word.starts_with("skew=");
    }
    return true;
  };
  while (!rest.empty() && take(before(rest, ","))) rest = after(rest, ", ");
  for (std::size_t last = rest.rfind(", "); last != nowhere && take(rest.substr(last + 2)); last = rest.rfind(", "))
    rest = rest.substr(0, last);
  return rest;
}

std::array<Keys, 2> both_key_lists(std::string_view lists, const ColumnNames& names) {
  const std::size_t middle = lists.find(between_lists);
  if (middle == nowhere || middle != lists.rfind(between_lists))
    return {Keys{{{unknown_expression(lists, names)}}, false}, Keys{{}, false}};
  return {keys_in(lists.substr(0, middle), names), keys_in(lists.substr(middle + between_lists.size()), names)};
}

// Every item ends in a reference: its own, or its alias. `text` loses the list and its closing bracket.
Outputs take_outputs(std::string_view& text, const ColumnNames& names) {
  constexpr std::string_view as = " AS ";
  Outputs outputs;
  std::size_t start = 0;
  for (const Reference& reference : names.references_in(text)) {
    const std::string_view lead = text.substr(start, reference.start - start);
    const std::string_view rest = text.substr(reference.end);
    if (lead.starts_with("... ")) break;
    // "a#1]" ends the list, but "m#2[a#1] AS b#3" has a lead.
    if ((!lead.empty() && !lead.ends_with(as)) || (!rest.starts_with(", ") && !rest.starts_with(']'))) continue;
    const std::string_view definition = lead.substr(0, lead.empty() ? 0 : lead.size() - as.size());
    outputs.items.push_back({column_expression(text, reference), definition, !lead.empty()});
    outputs.is_whole = rest.starts_with(']');
    start = reference.end + (outputs.is_whole ? 1 : 2);
    if (outputs.is_whole) break;
  }
  text = outputs.is_whole ? text.substr(start) : after(after(text.substr(start), " more field"), "]");
  return outputs;
}

WindowCall::Frame frame_named(std::string_view frame) {
  using enum WindowCall::Frame;
  const std::string_view end = after(frame, "Frame, unboundedpreceding$(), ");
  if (end.starts_with("unboundedfollowing$()")) return whole;
  if (!end.starts_with("currentrow$()")) return other;
  return frame.starts_with("RowFrame") ? running_rows : running_range;
}

WindowCall window_call_of(const Output& output, const ColumnNames& names) {
  // The optimiser sums and averages a short decimal as a long, and scales the result back.
  static const RE2 unscaled(R"((?s)(?:MakeDecimal\(sum|cast\(\(avg)\(UnscaledValue\(.*)");
  constexpr std::string_view specification = " windowspecdefinition(";
  std::string_view text = output.definition;
  const std::size_t over = text.find(specification);
  WindowCall call{output.column, unknown_expression(text, names), frame_named(after(text, "specifiedwindowframe("))};
  if (over == nowhere || over != text.rfind(specification)) return call;
  const bool is_unscaled = RE2::FullMatch(re2::StringPiece(text.data(), text.size()), unscaled);
  if (!is_unscaled && !text.ends_with("$()))")) return call;
  text = text.substr(0, over);
  if (is_unscaled) text.remove_prefix(text.find("(UnscaledValue(") - 3);
  const Expr function = parse_expression(text, names);
  if (function->kind != Expression::Kind::call) return call;
  Expression plain = *function;
  if (is_unscaled && plain.operands.front()->is("UnscaledValue(")) plain.operands = function->operands[0]->operands;
  call.function = std::make_shared<const Expression>(std::move(plain));
  return call;
}

}  // namespace

std::string join_noun(JoinType type) {
  return type == JoinType::unknown ? "join" : std::string(name_in(join_type_names, type)) + " join";
}

bool keeps_unmatched(JoinType type, Side side) {
  if (type == JoinType::full || type == JoinType::unknown) return true;
  if (side == Side::right) return type == JoinType::right;
  return type == JoinType::left || type == JoinType::anti || type == JoinType::existence;
}

bool aqe_can_split(JoinType type, Side side) {
  return type != JoinType::existence && can_broadcast(type, opposite(side));
}

bool can_broadcast(JoinType type, Side side) {
  return !keeps_unmatched(type, side) && (side == Side::right || !is_lookup(type));
}

Exprs Keys::values() const {
  Exprs all;
  for (const Key& key : items) all.push_back(key.value);
  return all;
}

bool JoinStep::pairs_keys() const {
  const auto& [left, right] = side_keys;
  return left.is_whole && right.is_whole && !left.empty() &&
         std::ranges::equal(left.items, right.items, {}, &Key::null_safe, &Key::null_safe);
}

JoinType join_type_of(const PlanIndex& plan, NodeId node) {
  if (contains(plan[node].name, "Cartesian")) return JoinType::cross;
  JoinStep join;
  if (const auto parts = parts_of_join(plan, node)) take_join_words(parts->rest, join);
  return join.type;
}

JoinStep read_join(const PlanIndex& plan, NodeId node) {
  JoinStep join{.type = contains(plan[node].name, "Cartesian") ? JoinType::cross : JoinType::unknown};
  const auto parts = parts_of_join(plan, node);
  if (!parts) return {.side_keys = {Keys{{}, false}, Keys{{}, false}}};
  if (!parts->lists.empty()) join.side_keys = both_key_lists(parts->lists, plan.names());
  if (const std::string_view condition = take_join_words(parts->rest, join); !condition.empty())
    join.condition = parse_expression(condition, plan.names());
  if (parts->hides_condition) join.condition = unknown_expression(after(plan[node].text, parts->lists), plan.names());
  return join;
}

Partitioning read_partitioning(const PlanNode& exchange) {
  using enum Partitioning::Scheme;
  const std::string_view text = exchange.text;
  Partitioning result;
  const std::size_t open =
      std::min({text.find("artitioning("), text.find("SinglePartition"), text.find("singlepartitioning")});
  if (open == nowhere) return result;
  const bool is_single = text[open] == 'S' || text[open] == 's';
  // Gluten prints more brackets after the origin.
  const std::size_t origin =
      std::min({text.find("), ENSURE_REQ"), text.find("), REPARTITION"), text.find("), REBALANCE")});
  const std::size_t close = is_single ? open : std::min(origin, text.rfind(')'));
  if (close == nowhere || close < open) return result;
  const std::string_view tail = text.substr(close);
  if (contains(tail, "ENSURE_REQ")) result.origin = Partitioning::Origin::planner;
  if (contains(tail, "REPARTITION")) result.origin = Partitioning::Origin::repartition;
  if (contains(tail, "REBALANCE")) result.origin = Partitioning::Origin::rebalance;
  if (is_single) return {.scheme = single, .origin = result.origin, .partitions = 1};

  const std::string name = lower_case(text.substr(0, open));
  if (name.ends_with("hashp")) result.scheme = hash;
  if (name.ends_with("rangep")) result.scheme = range;
  if (name.ends_with("roundrobinp")) result.scheme = round_robin;
  result.key_text = after(text.substr(open, close - open), "(");
  if (result.key_text.ends_with("Mode")) result.key_text = result.key_text.substr(0, result.key_text.rfind(", "));
  const std::size_t comma = result.key_text.rfind(", ");
  if (const auto count = parse_integer(result.key_text.substr(comma == nowhere ? 0 : comma + 2))) {
    result.partitions = std::clamp<std::int64_t>(*count, 0, INT32_MAX);
    result.key_text = result.key_text.substr(0, comma == nowhere ? 0 : comma);
  }
  return result;
}

Keys keys_of(const Partitioning& partitioning, const PlanIndex& plan) {
  std::string_view text = partitioning.key_text;
  if (partitioning.scheme != Partitioning::Scheme::range) return keys_in(text, plan.names());
  Keys keys;
  for (SortKey& key : take_sort_keys(text, plan.names())) keys.items.push_back({std::move(key.value)});
  keys.is_whole = text.empty();
  return keys;
}

GroupingStep read_grouping(const PlanIndex& plan, NodeId node) {
  constexpr std::string_view label = "], functions=[";
  const std::string_view text = plan[node].text;
  if (const std::size_t end = text.find(label); end != nowhere) {
    const std::string_view functions = text.substr(end + label.size());
    return {keys_in(after(text.substr(0, end), "=["), plan.names()),
            functions.substr(0, std::min(functions.find("], output=["), functions.rfind(']')))};
  }
  // Comet prints its input's columns, its mode, the keys and the functions.
  if (plan[node].name.starts_with("Comet")) {
    const std::string_view lists = after(after(text, contains(text, "Final") ? "Final" : "Partial"), ", [");
    return {keys_in(contains(lists, between_lists) ? lists.substr(0, lists.find(between_lists)) : "", plan.names()),
            after(lists.substr(0, lists.rfind(']')), between_lists)};
  }
  // The others print their keys as the first list that is an argument of its own.
  const std::size_t first_list = std::min(text.find(" ["), text.size());
  const std::string_view lists = text.substr(first_list);
  const ReferenceList list = first_list_in(lists);
  GroupingStep grouping{{.is_whole = list.is_whole}};
  for (const Reference& key : list.references) grouping.keys.items.push_back({column_expression(lists, key)});
  return grouping;
}

bool is_partial_aggregate(const PlanIndex& plan, NodeId node) {
  const std::string_view functions = after(plan[node].text, "], functions=[");
  if (plan[node].name.starts_with("Comet"))
    return plan.kind(node) == NodeKind::aggregate && contains(plan[node].text, "Partial");
  return plan.kind(node) == NodeKind::aggregate &&
         (functions.starts_with("partial_") || functions.starts_with("merge_"));
}

Outputs read_projection(const PlanIndex& plan, NodeId node) {
  std::string_view list = after(plan.list_text(node), "[");
  if (list.empty()) return {.is_whole = true};
  Outputs outputs = take_outputs(list, plan.names());
  // Comet prints the bare columns first, and their definitions in a second list.
  if (!list.starts_with(", [")) return outputs;
  list = after(list, "[");
  return take_outputs(list, plan.names());
}

Expr read_filter(const PlanIndex& plan, NodeId node) {
  std::string_view text = after(plan[node].text, " ");
  // Comet prints the columns first.
  if (text.starts_with('[')) text = after(text, "], ");
  return parse_expression(text, plan.names());
}

WindowStep read_window(const PlanIndex& plan, NodeId node) {
  std::string_view text = after(plan[node].text, "[");
  // Comet prints its output first, and Databricks the columns that it passes on among the calls.
  if (plan[node].name.starts_with("Comet")) text = after(text, between_lists);
  const Outputs outputs = take_outputs(text, plan.names());
  WindowStep window{.is_whole = outputs.is_whole};
  for (const Output& output : outputs.items) {
    if (output.is_alias) window.calls.push_back(window_call_of(output, plan.names()));
  }
  // Empty lists are not printed, so each is known by what it holds.
  text = after(text.substr(0, text.rfind(']')), "[");
  while (!text.empty()) {
    std::string_view list = text.substr(0, text.find(between_lists));
    text = after(text, between_lists);
    if (contains(list, " NULLS ")) {
      window.order = take_sort_keys(list, plan.names());
      window.is_whole &= list.empty() && text.empty();
    } else {
      window.is_whole &= window.keys.empty();
      window.keys = keys_in(list, plan.names());
    }
  }
  window.is_whole &= window.keys.is_whole;
  return window;
}

Keys keys_of(const PlanIndex& plan, NodeId node) {
  switch (plan.kind(node)) {
    case NodeKind::shuffle_join:
    case NodeKind::broadcast_join:
      return read_join(plan, node).keys(Side::left);
    case NodeKind::aggregate:
    case NodeKind::grouped_function:
    case NodeKind::stateful:
      return read_grouping(plan, node).keys;
    case NodeKind::window:
      return read_window(plan, node).keys;
    case NodeKind::exchange:
      return keys_of(read_partitioning(plan[node]), plan);
    default:
      return {};
  }
}

}  // namespace skewscope
