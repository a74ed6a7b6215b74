#include "analyzer/diagnosis/fixes/inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// Spark adds such filters for a join by itself.
bool only_drops_nulls(const PlanNode& filter) {
  std::string text = without_ids(filter.text.substr(filter.text.find(' ') + 1));
  constexpr std::string_view test = "isnotnull(";
  for (std::size_t at = text.find(test); at != std::string::npos; at = text.find(test, at))
    text.erase(at, text.find(')', at) - at);
  return text.find_first_not_of("() AND&") == std::string::npos;
}

// The columns that the joins above compare, whose NULLs Spark may filter out unasked.
bool filters_only_join_keys(const PlanIndex& plan, NodeId filter) {
  if (!only_drops_nulls(plan[filter])) return false;
  std::vector<std::string> unexplained = parse_key(plan[filter].text).columns;
  for (NodeId above = plan[filter].parent; above != no_node && !unexplained.empty(); above = plan[above].parent) {
    if (!is_join(plan.kind(above))) continue;
    const JoinText join = parse_join(plan[above]);
    const Side side = plan.is_under(filter, plan.input(above)) ? Side::left : Side::right;
    if (keeps_unmatched(join.type, side)) continue;
    for (const std::string& column : columns_of(join.keys(side))) std::erase(unexplained, column);
  }
  return unexplained.empty();
}

// The scan under a node, if nothing between them changes its rows.
NodeId untouched_scan(const PlanIndex& plan, NodeId node) {
  for (node = plan.source_of(node); node != no_node; node = plan.source_of(plan.input(node))) {
    const PlanNode& text = plan[node];
    const NodeKind kind = plan.kind(node);
    if (kind == NodeKind::scan) {
      const bool is_pruned = contains(text.text, "PartitionFilters: [") && !contains(text.text, "PartitionFilters: []");
      // Other engines and sources filter inside the scan.
      return text.text.starts_with("FileScan") && !is_pruned ? node : no_node;
    }
    const bool passes =
        kind == NodeKind::exchange || kind == NodeKind::broadcast ||
        (kind == NodeKind::project && !contains(text.text, " AS ") && !contains(text.text, "more fields")) ||
        (kind == NodeKind::filter && filters_only_join_keys(plan, node));
    if (!passes) break;
  }
  return no_node;
}

}  // namespace

Frame input_frame(Script& script, const PlanIndex& plan, NodeId node, std::string_view role) {
  const NodeId scan = untouched_scan(plan, node);
  const std::string name = plan.table_name(node);
  if (const auto table = scan == no_node ? std::nullopt : Frame::reading(parse_scan(plan[scan])))
    return script.load(name, *table);
  return script.given(name, fmt::format("your DataFrame or view of the rows that {} (from {})", role,
                                        human_list(plan.tables_under(node))));
}

std::vector<std::string> key_columns_in(Script& script, const std::vector<Key>& keys, std::string_view whose) {
  std::vector<std::string> columns;
  for (const Key& key : keys) {
    // Spark's own names for the keys that it computes.
    const bool is_users = key.is_column() && !key.columns.front().starts_with("_w") &&
                          !key.columns.front().starts_with("_groupingexpression");
    columns.push_back(is_users ? key.columns.front() : fmt::format("key_{}", columns.size() + 1));
    if (!is_users)
      script.comment(fmt::format("First add the {}key {} as the column {}.", whose, key.text, columns.back()));
  }
  return columns;
}

Expressions sql_names(const std::vector<std::string>& columns) {
  Expressions names;
  std::ranges::transform(columns, std::back_inserter(names), sql_name);
  return names;
}

std::string holds_placeholder(const std::vector<std::string>& columns, const Placeholder& placeholder) {
  Expressions tests;
  for (std::size_t at = 0; at < std::min(columns.size(), placeholder.literals.size()); ++at)
    tests.push_back(sql_name(columns[at]) + (placeholder.is_null() ? " IS NULL" : " <=> " + placeholder.literals[at]));
  return fmt::format("{}", fmt::join(tests, " AND "));
}

std::string placeholder_in_words(const Placeholder& placeholder) {
  if (placeholder.is_null()) return "NULL";
  return placeholder.text.empty() ? "the empty string" : named(placeholder.text);
}

std::string salt_expression(const PlanIndex& plan, NodeId input, std::int64_t salts) {
  // A file's rows always come in one order. A shuffle's do not, so there the salt must follow from the row itself.
  const NodeId scan = plan.main_scan(input);
  const NodeId exchange = plan.first_below(input, NodeKind::exchange);
  const bool keeps_order =
      scan != no_node &&
      plan.fragment_of(scan) ==
          (exchange != no_node && plan.source_of(input) == exchange ? exchange : plan.fragment_of(input));
  return fmt::format("CAST(pmod({}, {}) AS INT)", keeps_order ? "monotonically_increasing_id()" : "hash(*)", salts);
}

std::string HotKeys::match(const std::vector<std::string>& key_columns, std::string_view equals,
                           std::string_view stem) {
  Expressions tests;
  for (const std::string& column : key_columns)
    tests.push_back(fmt::format("{} {} {}_{}", sql_name(column), equals, stem, tests.size()));
  return fmt::format("{}", fmt::join(tests, " AND "));
}

HotKeys hot_keys_of(Script& script, const Frame& rows, const std::vector<std::string>& key_columns, std::int64_t count,
                    const std::vector<std::pair<std::string, std::string>>& aggregates_and_names) {
  const Expressions keys = sql_names(key_columns);
  std::vector<std::string> columns;
  Expressions selected;
  for (const std::string& key : keys) {
    columns.push_back(fmt::format("hot_{}", columns.size()));
    selected.push_back(key + " AS " + columns.back());
  }
  Expressions aggregates = {"count(*) AS hot_rows"};
  selected.push_back(columns.emplace_back("hot_rows"));
  for (const auto& [aggregate, name] : aggregates_and_names) {
    aggregates.push_back(fmt::format("{} AS {}", aggregate, name));
    selected.push_back(columns.emplace_back(name));
  }
  const Frame counted_keys = rows.group_by(keys, aggregates);
  return {
      script.step("hot_keys", keys.empty() ? counted_keys : counted_keys.top(count, "hot_rows", keys).select(selected)),
      columns};
}

std::int64_t hot_key_count(const SkewCase& skew) {
  return std::min<std::int64_t>(2 * std::ssize(skew.holdup.culprits), 1000);
}

}  // namespace skewscope
