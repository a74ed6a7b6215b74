#include "analyzer/diagnosis/fixes/skew_case.h"

#include <fmt/format.h>

#include "analyzer/diagnosis/fixes/families.h"
#include "analyzer/diagnosis/fixes/inputs.h"
#include "analyzer/diagnosis/prose.h"

namespace skewscope {
namespace {

std::vector<Fix> fixes_without_plan(const SkewCase& skew) {
  if (skew.culprit.operator_name == "scan") {
    return {{.kind = "repartition-after-read",
             .title = "Even out the input, or repartition right after reading it",
             .explanation = "One task reads far more than the rest, as when a gzip file cannot be split."}};
  }
  if (skew.holdup.cause == Cause::single_partition) {
    return {{.kind = "more-partitions",
             .title = fmt::format("Give this shuffle {}", counted(skew.stage().slots, "partition")),
             .explanation = "Pass the number to the operation that shuffles, or set `spark.default.parallelism`."}};
  }
  return {{.kind = "combine-first",
           .title = "Combine before the shuffle, or salt the hot keys",
           .explanation = "Use reduceByKey or aggregateByKey in place of groupByKey, so that each map task sends one "
                          "value for each key. For a join, "
                          "broadcast the smaller side as a map. To find the hot keys: rdd.keys().sample(False, "
                          "0.01).countByValue()."}};
}

// The census reads the keys' own table where it can, since that needs nothing from the user.
std::pair<Frame, std::vector<std::string>> census_rows(Script& script, const PlanIndex& plan, NodeId input,
                                                       const std::vector<Key>& keys) {
  std::vector<std::string> columns;
  NodeId scan = no_node;
  for (const Key& key : keys) {
    const ColumnOrigin origin = plan.origin_of(key, input);
    if (origin.scan == no_node || (scan != no_node && scan != origin.scan)) break;
    scan = origin.scan;
    columns.push_back(origin.name);
  }
  if (columns.size() == keys.size()) {
    const Table table = parse_scan(plan[scan]);
    if (const auto frame = Frame::reading(table)) return {script.load(table.name, *frame), columns};
  }
  Frame rows = input_frame(script, plan, input, "are shuffled");
  return {std::move(rows), key_columns_in(script, keys)};
}

// Off until the user gives an address, because key values may be private.
std::string census_posting_code(const std::string& table, const std::vector<std::string>& columns) {
  return fmt::format(R"(

# To be alerted, and to have the hot key named: SKEWSCOPE_CENSUS_URL=http://HOST/api/v1/pipelines/NAME/census
import json, os, urllib.request
if os.environ.get("SKEWSCOPE_CENSUS_URL"):
    census = dict(table={0}, columns=[{1}], types=[kind for _, kind in result.dtypes[:{2}]], totalRows=totals.first()[0] or 0,
                  top=[dict(key=row[:{2}], rows=row[{2}]) for row in result.collect()])
    post = urllib.request.Request(os.environ["SKEWSCOPE_CENSUS_URL"], json.dumps(census, default=str).encode())
    post.add_unredirected_header("Authorization", "Bearer " + os.environ.get("SKEWSCOPE_TOKEN", ""))
    urllib.request.urlopen(post, timeout=30).close())",
                     string_literal(table), string_literals(columns), columns.size());
}

}  // namespace

std::string data_quality_note(const SkewCase& skew) {
  const Amounts& rows = skew.culprit.shuffle.rows.empty() ? skew.holdup.load.amounts : skew.culprit.shuffle.rows;
  const bool counts_rows =
      skew.holdup.cause == Cause::hot_key && skew.holdup.load.in_rows && rows[skew.holdup.worst()] > 0;
  const double share = share_of(rows[skew.holdup.worst()], total_amount(rows));
  return fmt::format("That {} of {} has {} for a key is a fault in the data, to fix upstream.",
                     counts_rows ? human_share(share) : "so much",
                     named(skew.plan().table_name(skew.culprit.rows_from)), placeholder_in_words(*skew.hot_key));
}

std::vector<Fix> fixes_for(const SkewCase& skew) {
  const Culprit& culprit = skew.culprit;
  if (culprit.node == no_node || culprit.rows_from == no_node) return fixes_without_plan(skew);
  if (culprit.join) return join_fixes(skew);
  if (skew.holdup.cause == Cause::row_explosion) {
    return {{.kind = "repartition-after-explode",
             .title = "Repartition right after the step that multiplies the rows",
             .explanation = "That step stays in one task, but the work after it is spread. Check too whether so long a "
                            "list is meant to be there."}};
  }
  if (culprit.operator_name == "window") return window_fixes(skew);
  if (culprit.operator_name == "aggregate") return aggregate_fixes(skew);
  return culprit.operator_name == "scan" ? scan_fixes(skew) : repartition_fixes(skew);
}

std::optional<Fix> census_for(const SkewCase& skew) {
  const Culprit& culprit = skew.culprit;
  if (culprit.keys.empty() || culprit.rows_from == no_node) return std::nullopt;
  Script script;
  const auto [rows, columns] = census_rows(script, skew.plan(), culprit.rows_from, culprit.keys);
  const Expressions keys = sql_names(columns);
  Expressions is_null;
  Expressions is_placeholder;
  for (const std::string& key : keys) {
    is_null.push_back(key + " IS NULL");
    is_placeholder.push_back(fmt::format(
        "lower(CAST({} AS STRING)) RLIKE '^(|unknown|n/a|null|none|(0|-1)([.]0+)?|1970-01-01.*|9999-12-31)$'", key));
  }
  const auto rows_where = [](const Expressions& tests, std::string_view name) {
    return fmt::format("sum(IF({}, row_count, 0)) AS {}", fmt::join(tests, " OR "), name);
  };
  const Frame counts = script.step("counts", rows.group_by(keys, {"count(*) AS row_count"}));
  const Frame totals =
      script.step("totals", counts.select({"sum(row_count) AS all_rows", rows_where(is_null, "null_rows"),
                                           rows_where(is_placeholder, "placeholder_rows")}));
  Expressions shown = keys;
  shown.insert(shown.end(),
               {"row_count", "round(100 * row_count / all_rows, 1) AS row_percent", "null_rows", "placeholder_rows"});
  constexpr std::int64_t keys_shown = 10;
  const std::string table = skew.plan().table_name(culprit.rows_from);
  Fix census{.kind = "census",
             .title = fmt::format("Count the keys in {}", named(table)),
             .explanation =
                 "A log holds no key values. This shows the top keys, each one's share, and how many rows have NULL or "
                 "a placeholder.",
             .snippets = std::move(script).finish(
                 counts.join(totals, {}).select(shown).top(keys_shown, "row_count", keys), true)};
  census.snippets.front().code += census_posting_code(table, columns);
  return census;
}

}  // namespace skewscope
