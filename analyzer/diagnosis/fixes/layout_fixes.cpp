// Fixes for how rows are laid out in partitions and files: repartitions, sorts, partitioned writes and scans.
#include <fmt/format.h>

#include <cmath>

#include "analyzer/diagnosis/fixes/families.h"
#include "analyzer/diagnosis/fixes/inputs.h"
#include "analyzer/diagnosis/fixes/rewrites.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

bool writes_partitioned(const SkewCase& skew) {
  return std::ranges::any_of(skew.stage().nodes(), [&](NodeId node) {
    return skew.plan().kind(node) == NodeKind::write && contains(skew.plan()[node].text, "#");
  });
}

Fix more_partitions_fix(const SkewCase& skew) {
  const std::int64_t slots = rounded(skew.stage().slots);
  const bool is_coalesce = skew.plan().kind(skew.culprit.node) == NodeKind::coalesce;
  Script script;
  const Frame rows = input_frame(script, skew.plan(), skew.culprit.rows_from, "are brought into one partition");
  script.comment(fmt::format("In place of {}(1).", is_coalesce ? "coalesce" : "repartition"));
  Rewrite rewrite = split_into(skew, real(slots));
  // A coalesce has no shuffle, and the repartition adds one.
  if (is_coalesce) rewrite.extra_ms = rewrite.task_ms.front() / 4;
  return {
      .kind = "more-partitions",
      .title = fmt::format("Use {} partitions, not one", slots),
      .explanation = sentences({is_coalesce ? "coalesce(1) also pulls all the work before it into that one task." : "",
                                "If one output file is a must, do the work in parallel and put repartition(1) last, "
                                "just before the write."}),
      .saving_ms = skew.forecast.saving_ms(rewrite),
      .snippets = std::move(script).finish(rows.repartition(slots))};
}

Fix drop_repartition_fix(const SkewCase& skew) {
  Script script;
  const Frame rows = input_frame(script, skew.plan(), skew.culprit.rows_from, "enter the repartition");
  script.comment("Aggregate the result directly.");
  Rewrite rewrite = done_by_mappers(skew);
  rewrite.extra_ms = 2 * extra_pass_ms(skew);
  return {.kind = "drop-repartition",
          .title = "Remove the repartition before the aggregation",
          .explanation =
              "Spark aggregates in two phases by itself: each map task sends one row for each key. The repartition "
              "moves every row first.",
          .saving_ms = skew.forecast.saving_ms(rewrite),
          .snippets = std::move(script).finish(rows)};
}

Fix spread_repartition_fix(const SkewCase& skew) {
  const auto [salts, reason] = salts_for(skew);
  const bool has_few_keys = skew.holdup.cause == Cause::few_keys;
  Script script;
  const Frame rows = input_frame(script, skew.plan(), skew.culprit.rows_from, "enter the repartition");
  const std::vector<std::string> keys = key_columns_in(script, skew.culprit.keys);
  const std::string salt = salt_expression(skew.plan(), skew.culprit.rows_from, salts);
  Rewrite rewrite = salted(skew, real(salts));
  std::vector<std::string> helpers;
  Frame salted_rows = rows.select({"*", salt + " AS salt"});
  if (!has_few_keys) {
    const HotKeys hot = hot_keys_of(script, rows, keys, hot_key_count(skew));
    salted_rows = rows.join(hot.frame.broadcast(), {JoinType::left, {}, HotKeys::match(keys)})
                      .select({"*", "IF(hot_rows IS NULL, 0, " + salt + ") AS salt"});
    helpers = hot.columns;
    rewrite.extra_ms = 2 * extra_pass_ms(skew);
  }
  helpers.emplace_back("salt");
  Expressions by = sql_names(keys);
  by.emplace_back("salt");
  const Frame result = script.step("salted", salted_rows).repartition(skew.culprit.shuffle.partitioning.partitions, by);
  const bool can_rebalance = skew.settings().version().at_least(3, 2) && skew.plan().is_adaptive();
  return {.kind = "spread-repartition",
          .title = fmt::format("Repartition by the key and a salt, {} ways for {}", salts,
                               has_few_keys ? "each key" : "the hot keys"),
          .explanation = sentences(
              {writes_partitioned(skew)
                   ? fmt::format("Each such key's folder then gets up to {} files, written side by side.", salts)
                   : "Use this only if nothing later needs a key's rows in one partition.",
               reason,
               can_rebalance
                   ? "The REBALANCE hint is an alternative: AQE then splits any partition above the advisory size."
                   : ""}),
          .saving_ms = skew.forecast.saving_ms(rewrite),
          .snippets = std::move(script).finish(result.without(helpers))};
}

Fix split_input_fix(const SkewCase& skew, const Table& table) {
  const double typical = skew.holdup.load.typical;
  const double to_typical = skew.holdup.cause == Cause::single_partition
                                ? 0
                                : share_of(skew.holdup.load.amounts[skew.holdup.worst()], typical);
  const double pieces =
      std::ceil(std::clamp(to_typical, std::min(skew.stage().slots, 64.0), std::max(64.0, skew.stage().slots)));
  const bool is_text = table.format == "csv" || table.format == "json" || table.format == "text";
  Script script;
  const Frame rows =
      script.given(table.name, "your DataFrame or view that reads " + (table.path.empty() ? table.name : table.path));
  script.comment("Once, upstream: write the result as Parquet, and have the job read that.");
  return {.kind = "split-input",
          .title = fmt::format("Rewrite {} as files of equal size", named(table.name)),
          .explanation =
              is_text
                  ? "Spark cannot split a gzip file, or CSV or JSON read with multiLine, so one task reads it "
                    "whole. Have the producer "
                    "write Parquet or several smaller files, or convert it once if it is read more than once."
                  : "Spark cuts files by bytes, and only between row groups, so a large row group or a "
                    "well-compressed file gives one task far more rows. Write more files, or lower parquet.block.size.",
          .saving_ms = skew.forecast.saving_ms({.task_ms = skew.holdup.even_ms}),
          .snippets = std::move(script).finish(rows.repartition(rounded(pieces)))};
}

}  // namespace

std::vector<Fix> repartition_fixes(const SkewCase& skew) {
  const PlanIndex& plan = skew.plan();
  if (skew.holdup.cause == Cause::single_partition) return {more_partitions_fix(skew)};
  if (skew.culprit.shuffle.partitioning.scheme == Partitioning::Scheme::range) {
    return {{.kind = "break-ties",
             .title = "Add a column with many values to the sort",
             .explanation = "Rows with equal sort keys cannot be cut into ranges. With an id as the last sort column "
                            "they can, and the order by "
                            "the other columns stays."}};
  }
  if (skew.culprit.keys.empty()) return {};
  const NodeId user = relies_on_partitioning(plan, plan[skew.culprit.node].parent);
  if (user != no_node && plan.kind(user) == NodeKind::aggregate) return {drop_repartition_fix(skew)};
  return {spread_repartition_fix(skew)};
}

std::vector<Fix> scan_fixes(const SkewCase& skew) {
  const Table table = parse_scan(skew.plan()[skew.culprit.node]);
  const Fix spread_afterwards{
      .kind = "repartition-after-read",
      .title = fmt::format("Repartition into {} right after {}", counted(skew.stage().slots, "partition"),
                           skew.holdup.load.is_output ? "the filter" : "reading"),
      .explanation =
          "The read stays in one task, but the work after it is spread. The log does not say how the time divides "
          "between the two."};
  if (table.format == "jdbc") {
    return {
        {.kind = "partition-jdbc",
         .title = "Read the table in even ranges",
         .explanation = fmt::format(
             "Set the options partitionColumn, lowerBound, upperBound and numPartitions ({} would fill the cluster) on "
             "an indexed column whose values are spread evenly. Rows outside the bounds all go to the first or last "
             "task.",
             human_count(skew.stage().slots))},
        spread_afterwards};
  }
  if (table.format.empty() || skew.holdup.load.is_output) return {spread_afterwards};
  return {split_input_fix(skew, table), spread_afterwards};
}

}  // namespace skewscope
