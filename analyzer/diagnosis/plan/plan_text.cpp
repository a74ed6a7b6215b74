#include "analyzer/diagnosis/plan/plan_text.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

using Arguments = std::vector<std::string_view>;

std::string_view after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + marker.size());
}

std::string_view before(std::string_view text, std::string_view letters) {
  return text.substr(0, text.find_first_of(letters));
}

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

std::string_view metadata_of(const PlanNode& node, std::string_view key) {
  const auto found = node.metadata.find(key);
  return found != node.metadata.end() ? found->second : after(node.text, std::string(key) + ": ");
}

// The last folder that is not a partition, a pattern or a part file.
std::string name_in_path(std::string_view path) {
  while (true) {
    const std::size_t slash = path.rfind('/');
    const std::string_view last = path.substr(slash + 1);
    const bool is_name = !last.empty() && last.find_first_of("=*") == std::string_view::npos &&
                         !last.starts_with("part-") && last != "...";
    if (is_name || slash == std::string_view::npos) return std::string(last);
    path = path.substr(0, slash);
  }
}

void read_location(const PlanNode& node, Table& table) {
  const std::string_view location = metadata_of(node, "Location");
  const std::string_view paths = before(after(location, "["), "]");
  const std::string_view first = paths.substr(0, paths.find(", "));
  const bool is_whole = first == paths && !first.ends_with("...") && !contains(first, "(redacted)") &&
                        (!contains(before(location, "["), " paths)") || contains(location, "(1 paths)"));
  if (is_whole) table.path = first;
  // Delta's scans are Parquet scans of the files that its log lists.
  if (contains(before(location, "["), "Delta") || contains(before(location, "["), "Tahoe")) table.format = "delta";
  if (table.name.empty()) table.name = name_in_path(first);
}

void set_catalog_name(Table& table, std::string_view name) {
  if (name.starts_with("spark_catalog.")) name = after(name, ".");
  table.catalog_name = name;
  table.name = name.substr(name.rfind('.') + 1);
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

Table parse_scan(const PlanNode& node) {
  Table table;
  const std::string_view what = after(node.name, "Scan ");
  const std::string_view format = before(what, " ([");
  if (format == "JDBCRelation") {
    const std::string_view relation = before(after(what, "("), ")");
    return {.name = std::string(contains(relation, " ") ? "a JDBC query" : relation), .format = "jdbc"};
  }
  if (contains(node.name, "BatchScan")) {
    // "BatchScan sales.orders[id#1]", or for files "BatchScan parquet file:/orders[id#1]".
    const std::string_view named = before(after(node.text, "BatchScan "), "[");
    if (!named.empty() && !contains(named, " ")) set_catalog_name(table, named);
    table.format = lower_case(before(metadata_of(node, "Format"), ","));
  } else if (!metadata_of(node, "Location").empty() || format == "hive") {
    table.format = lower_case(format);
    if (const std::string_view named = before(after(what, " "), " "); !named.empty()) set_catalog_name(table, named);
  }
  read_location(node, table);
  if (!table.name.empty()) return table;
  if (contains(node.name, "InMemory") || format == "In-memory") table.name = "cached data";
  else if (contains(node.name, "Range")) table.name = "range";
  else if (contains(node.name, "RDD") || node.name == "Scan") table.name = "RDD";
  else if (contains(node.name, "Local")) table.name = "local data";
  else table.name = format.empty() ? before(node.name, " ") : format;
  return table;
}

Table parse_write(const PlanNode& node) {
  Table table;
  const Arguments arguments = split_arguments(after(node.text, node.name));
  if (arguments.empty()) return table;
  const std::string_view target = arguments.front().substr(arguments.front().rfind(' ') + 1);
  if (contains(target, ":/") && !contains(target, "$")) {
    table.path = target;
    table.name = name_in_path(target);
  } else if (target.starts_with('`')) {
    std::string name(target);
    std::erase(name, '`');
    set_catalog_name(table, name);
  }
  return table;
}

std::string type_in_scan(const PlanNode& scan, std::string_view column) {
  const std::string_view fields = after(metadata_of(scan, "ReadSchema"), "struct<");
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
