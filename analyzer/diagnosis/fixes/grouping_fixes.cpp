// Fixes for windows and aggregates, which need all of a key's rows in one task.
#include <fmt/format.h>
#include <re2/re2.h>

#include "analyzer/diagnosis/fixes/families.h"
#include "analyzer/diagnosis/fixes/inputs.h"
#include "analyzer/diagnosis/fixes/rewrites.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// An aggregate of one column, which is all that can be copied safely from a plan's text.
struct SimpleCall {
  std::string function;
  std::string argument;  // SQL

  std::string sql() const { return fmt::format("{}({})", function, argument); }
};

std::optional<SimpleCall> simple_call(const std::string& text) {
  static const RE2 pattern(
      R"(^(sum|min|max|count|avg|collect_set)\((?:cast\((\w+) as bigint\)|(\w+))(?:, 0, 0(?:, true)?)?\)(?: windowspec.*)?$)");
  SimpleCall call;
  std::string widened;
  if (!RE2::FullMatch(text, pattern, &call.function, &widened, &call.argument)) return std::nullopt;
  call.argument = call.argument == "1" ? "1" : sql_name(call.argument + widened);
  return call;
}

std::string alias_of(const std::string& function) { return sql_name(function.substr(function.rfind(" AS ") + 4)); }

std::string over(const Expressions& keys, const Expressions& order) {
  return fmt::format("OVER ({}{}{}{})", keys.empty() ? "" : "PARTITION BY ", fmt::join(keys, ", "),
                     order.empty() ? "" : " ORDER BY ", fmt::join(order, ", "));
}

// The first sort column as a number, for those types whose order a double keeps.
std::optional<std::string> as_position(const PlanIndex& plan, NodeId input, const Key& key) {
  const std::string type = key.is_column() ? plan.origin_of(key, input).type : "";
  const std::string column = key.is_column() ? sql_name(key.columns.front()) : "";
  if (type == "date") return fmt::format("datediff({}, DATE '1970-01-01')", column);
  const bool is_exact = type.ends_with("int") || type.starts_with("decimal") || type == "timestamp";
  return is_exact ? std::optional(fmt::format("CAST({} AS DOUBLE)", column)) : std::nullopt;
}

// A rank is the number of rows in earlier ranges of the sort column, plus the rank within its own range.
std::optional<Fix> rank_in_ranges_fix(const SkewCase& skew, const WindowText& window) {
  const PlanIndex& plan = skew.plan();
  if (window.functions.size() != 1 || window.order.empty() || !contains(window.functions.front(), " AS "))
    return std::nullopt;
  const std::string& function = window.functions.front();
  if (!function.starts_with("row_number(") && !function.starts_with("rank(")) return std::nullopt;
  Expressions order;
  for (const std::string& item : window.order) {
    const Key key = parse_key(item);
    if (!key.is_column() || key.columns.front().starts_with("_w")) return std::nullopt;
    const bool descends = item.ends_with("DESC NULLS LAST");
    if (!descends && !item.ends_with("ASC NULLS FIRST")) return std::nullopt;
    order.push_back(sql_name(key.columns.front()) + (descends ? " DESC" : ""));
  }
  const auto position = as_position(plan, skew.culprit.rows_from, parse_key(window.order.front()));
  if (!position) return std::nullopt;

  const auto [ranges, reason] = salts_for(skew);
  Script script;
  const Frame rows = input_frame(script, plan, skew.culprit.rows_from, "enter the window");
  const std::vector<std::string> keys = key_columns_in(script, window.keys);
  const HotKeys hot = hot_keys_of(script, rows, keys, hot_key_count(skew),
                                  {{"min(" + *position + ")", "hot_low"}, {"max(" + *position + ")", "hot_high"}});
  const std::string range = fmt::format(
      "coalesce(floor({} * ({} - hot_low) / nullif(hot_high - hot_low, 0)), -1) AS row_range", ranges, *position);
  const Frame ranged = script.step(
      "ranged", rows.join(hot.frame.broadcast(), {JoinType::left, {}, HotKeys::match(keys)}).select({"*", range}));

  std::vector<std::string> groups = keys;
  groups.emplace_back("row_range");
  std::vector<std::string> helpers = hot.columns;
  Expressions offset_columns;
  for (const std::string& column : groups) {
    helpers.push_back(fmt::format("range_{}", offset_columns.size()));
    offset_columns.push_back(sql_name(column) + " AS " + helpers.back());
  }
  const std::string range_order = order.front().ends_with(" DESC") ? "row_range DESC" : "row_range";
  offset_columns.push_back(
      fmt::format("sum(range_rows) {} - range_rows AS rows_before", over(sql_names(keys), {range_order})));
  const Frame sizes = ranged.where("hot_rows IS NOT NULL").group_by(sql_names(groups), {"count(*) AS range_rows"});
  const Frame offsets = script.step("offsets", sizes.select(offset_columns));
  const std::string rank =
      fmt::format("CAST(coalesce(rows_before, 0) + {}() {} AS INT) AS {}", function.substr(0, function.find('(')),
                  over(sql_names(groups), order), alias_of(function));
  helpers.insert(helpers.end(), {"row_range", "rows_before"});
  const Frame result = ranged.join(offsets.broadcast(), {JoinType::left, {}, HotKeys::match(groups, "<=>", "range")})
                           .select({"*", rank});

  Rewrite rewrite = keys.empty() ? split_into(skew, skew.stage().slots) : salted(skew, real(ranges));
  rewrite.extra_ms = 4 * extra_pass_ms(skew);
  return Fix{.kind = "rank-in-ranges",
             .title = fmt::format("Rank in {} ranges of {}, and add each range's offset", ranges,
                                  named(parse_key(window.order.front()).text)),
             .explanation =
                 "A row's rank is the count of rows in earlier ranges plus its rank within its own, so the ranges can "
                 "run side by side. "
                 "They are of equal width, which suits times and ids; values that bunch up need more of them.",
             .saving_ms = skew.forecast.saving_ms(rewrite),
             .snippets = std::move(script).finish(result.without(helpers))};
}

// A total over a whole partition needs no sort, and Spark can sum it up in the map tasks.
std::optional<Fix> window_to_aggregate_fix(const SkewCase& skew, const WindowText& window) {
  if (!window.order.empty() || window.functions.empty()) return std::nullopt;
  std::vector<std::pair<std::string, std::string>> totals;
  for (const std::string& function : window.functions) {
    const auto call = simple_call(function);
    if (!call || !contains(function, " AS ")) return std::nullopt;
    totals.emplace_back(call->sql(), alias_of(function));
  }
  Script script;
  const Frame rows = input_frame(script, skew.plan(), skew.culprit.rows_from, "enter the window");
  const std::vector<std::string> keys = key_columns_in(script, window.keys);
  const HotKeys hot = hot_keys_of(script, rows, keys, hot_key_count(skew), totals);
  Expressions columns = {"*"};
  for (const auto& [total, name] : totals)
    columns.push_back(fmt::format("{} {} AS {}", total, over(sql_names(keys), {}), name));
  const std::vector<std::string> helpers(hot.columns.begin(), hot.columns.begin() + std::ssize(keys) + 1);
  Frame result = rows.join(hot.frame.broadcast(), {JoinType::inner, {}, HotKeys::match(keys)});
  if (!keys.empty()) {
    Expressions blanks = {"*"};
    for (const std::string& helper : helpers) blanks.push_back("NULL AS " + helper);
    const Frame others = rows.join(hot.frame.broadcast(), {JoinType::anti, {}, HotKeys::match(keys)});
    result = script.step("hot_totals", result).union_all(script.step("others", others.select(blanks).select(columns)));
  }
  Rewrite rewrite = keys.empty() ? done_by_mappers(skew) : routed_around_shuffle(skew);
  rewrite.extra_ms = 2 * extra_pass_ms(skew);
  return Fix{.kind = "window-to-aggregate",
             .title = fmt::format("Compute the {}totals with an aggregate, and join them back",
                                  keys.empty() ? "" : "hot keys' "),
             .explanation =
                 "This window has no order, so it gives every row of a key the same value. An aggregate gets that "
                 "value without "
                 "moving the rows to one task.",
             .saving_ms = skew.forecast.saving_ms(rewrite),
             .snippets = std::move(script).finish(result.without(helpers))};
}

// The rows as they were before the partial aggregate.
NodeId rows_before_aggregate(const SkewCase& skew) {
  const PlanIndex& plan = skew.plan();
  NodeId node = skew.culprit.rows_from;
  while (plan.source_of(node) != no_node && plan.kind(plan.source_of(node)) == NodeKind::aggregate &&
         contains(plan[plan.source_of(node)].text, "partial_"))
    node = plan.input(plan.source_of(node));
  return node == no_node ? skew.culprit.rows_from : node;
}

std::optional<Fix> two_phase_fix(const SkewCase& skew, const AggregateText& aggregate) {
  Expressions partial;
  Expressions merged;
  std::string salted_column;
  for (const std::string& function : aggregate.functions) {
    const auto call = simple_call(function);
    if (!call) return std::nullopt;
    const std::string part = fmt::format("part_{}", merged.size());
    const bool is_mean = call->function == "avg";
    partial.push_back(fmt::format("{}({}) AS {}", is_mean ? "sum" : call->function, call->argument, part));
    std::string whole = fmt::format("{}({})", call->function == "count" ? "sum" : call->function, part);
    if (is_mean) {
      partial.push_back(fmt::format("count({}) AS {}_rows", call->argument, part));
      whole = fmt::format("sum({0}) / nullif(sum({0}_rows), 0)", part);
    } else if (call->function == "collect_set") {
      // Salting by the value keeps the partial sets apart, so that they need only be put end to end.
      if (salted_column.empty()) salted_column = call->argument;
      whole = fmt::format(fmt::runtime(salted_column == call->argument ? "{}" : "array_distinct({})"),
                          "flatten(collect_list(" + part + "))");
    }
    merged.push_back(fmt::format("{} AS {}_{}", whole, call->function, merged.size() + 1));
  }
  if (merged.empty() || aggregate.keys.empty()) return std::nullopt;

  const auto [salts, reason] = salts_for(skew);
  const NodeId input = rows_before_aggregate(skew);
  Script script;
  const Frame rows = input_frame(script, skew.plan(), input, "enter the aggregation");
  const Expressions keys = sql_names(key_columns_in(script, aggregate.keys));
  Expressions salted_keys = keys;
  salted_keys.emplace_back("salt");
  const std::string salt = salted_column.empty() ? salt_expression(skew.plan(), input, salts)
                                                 : fmt::format("pmod(hash({}), {})", salted_column, salts);
  const Frame parts = script.step("parts", rows.select({"*", salt + " AS salt"}).group_by(salted_keys, partial));
  Rewrite rewrite = salted(skew, real(salts));
  rewrite.extra_ms = skew.tasks.typical_ms * std::ceil(skew.stage().partitions() / skew.stage().slots);
  // A set's parts meet again in one task, and the log does not show how many values they then hold.
  const bool builds_set = !salted_column.empty();
  return Fix{
      .kind = "salt",
      .title = fmt::format("Aggregate in two phases, with {} salts", salts),
      .explanation = sentences(
          {builds_set
               ? "This spreads the work of dropping repeats, but adds to the work of the map tasks. It pays only with "
                 "many slots, and if the map tasks hold mostly the same values. Otherwise it is slower."
               : "These functions can be computed in parts and merged, so no task needs all of a key's rows.",
           reason}),
      .saving_ms = builds_set ? std::nullopt : skew.forecast.saving_ms(rewrite),
      .snippets = std::move(script).finish(parts.group_by(keys, merged))};
}

}  // namespace

std::optional<Fix> exclude_placeholder_fix(const SkewCase& skew) {
  if (!skew.hot_key) return std::nullopt;
  const bool is_window = skew.culprit.operator_name == "window";
  Script script;
  const Frame rows = input_frame(script, skew.plan(), rows_before_aggregate(skew),
                                 is_window ? "enter the window" : "enter the aggregation");
  const std::string is_hot = holds_placeholder(key_columns_in(script, skew.culprit.keys), *skew.hot_key);
  script.comment(fmt::format("Apply the {} to the result.", is_window ? "window" : "aggregation"));
  Rewrite rewrite{.task_ms = skew.tasks.durations()};
  rewrite.task_ms[skew.holdup.worst()] = skew.tasks.typical_ms;
  return Fix{
      .kind = "exclude-placeholder",
      .title =
          fmt::format("Leave out the rows with {}, if they are not a real group", placeholder_in_words(*skew.hot_key)),
      .explanation = sentences(
          {"They are treated as one group only because they share a stand-in for a missing key. Leaving them out "
           "removes that group from the result, so check that nothing reads it.",
           data_quality_note(skew)}),
      .saving_ms = skew.forecast.saving_ms(rewrite),
      .snippets = std::move(script).finish(rows.where("NOT (" + is_hot + ")"))};
}

std::vector<Fix> window_fixes(const SkewCase& skew) {
  const WindowText window = parse_window(skew.plan()[skew.culprit.node]);
  std::vector<Fix> fixes;
  for (auto& fix : std::array{exclude_placeholder_fix(skew), rank_in_ranges_fix(skew, window),
                              window_to_aggregate_fix(skew, window)}) {
    if (fix) fixes.push_back(*fix);
  }
  fixes.push_back(
      {.kind = "narrow-window",
       .title = window.keys.empty() ? "Give the window a PARTITION BY" : "Partition the window by one more column",
       .explanation =
           "Salting would change a window's result. If the logic allows a finer partition, such as by day, add that "
           "column. "
           "To keep only each key's first row, use max_by or min_by in an aggregate. For ids that need only be "
           "unique, use monotonically_increasing_id()."});
  return fixes;
}

std::vector<Fix> aggregate_fixes(const SkewCase& skew) {
  const PlanNode& node = skew.plan()[skew.culprit.node];
  std::vector<Fix> fixes;
  if (auto fix = exclude_placeholder_fix(skew)) fixes.push_back(std::move(*fix));
  if (skew.plan().kind(skew.culprit.node) == NodeKind::grouped_function) {
    fixes.push_back(
        {.kind = "split-groups",
         .title = "Call the function on smaller groups",
         .explanation =
             "Spark hands it each group whole, with no partial step. If its results can be combined, group by the key "
             "and a "
             "salt or a day, and combine them afterwards. If built-in aggregates can do the work, use those."});
    return fixes;
  }
  const AggregateText aggregate = parse_aggregate(node);
  const auto two_phases = two_phase_fix(skew, aggregate);
  if (two_phases) fixes.push_back(*two_phases);
  const auto collects = [](const std::string& function) { return function.starts_with("collect_"); };
  if (!two_phases || std::ranges::any_of(aggregate.functions, collects)) {
    fixes.push_back({.kind = "collect-less",
                     .title = "Keep less for each key",
                     .explanation = "The result for a key is one row, which one task must hold whole, and salting "
                                    "cannot shrink it. Use count for the size of a list, max_by for its latest item "
                                    "and approx_percentile for a percentile; cap the rows for each key; or "
                                    "group by one more column, such as the day."});
  }
  return fixes;
}

}  // namespace skewscope
