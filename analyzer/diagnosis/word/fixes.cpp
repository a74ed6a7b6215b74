#include "analyzer/diagnosis/word/fixes.h"

#include <fmt/format.h>

#include <cmath>

#include "analyzer/diagnosis/plan/lineage.h"
#include "analyzer/diagnosis/plan/operation.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/word/code/rewrites.h"
#include "analyzer/diagnosis/word/findings.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

CodeTarget target_of(const SkewCase& skew) { return code_target(skew.tasks.run, skew.stage()); }

std::string other_table(const SkewCase& skew) {
  return named(table_of(skew.plan(), skew.site.other_input, skew.site.join->keys(opposite(skew.site.side))));
}

// One key for each large partition, and as many again in case two share one.
Spread spread_of(const SkewCase& skew, const Cure& cure) {
  constexpr std::int64_t max_hot_keys = 1000;
  const TaskRef worst = skew.worst().measured;
  return {std::min<std::int64_t>(2 * std::ssize(skew.holdup.culprits), max_hot_keys), cure.pieces,
          worst ? worst[Metric::shuffle_read_records] : 0};
}

std::string salt_count_reason(const SkewCase& skew, const Cure& cure) {
  return real(cure.pieces) >= skew.reducers()
             ? "There are as many salts as partitions, since more would spread nothing."
             : "With that many salts, each piece is about as large as an ordinary partition.";
}

std::string data_quality_note(const SkewCase& skew) {
  const Amounts& rows = skew.site.shuffle.rows.empty() ? skew.holdup.load.amounts : skew.site.shuffle.rows;
  const bool counts_rows =
      skew.holdup.cause == Cause::hot_key && skew.holdup.load.in_rows && rows[skew.holdup.worst()] > 0;
  return fmt::format("If {} of {} should not have {} for a key, mend that upstream too.",
                     counts_rows ? human_share(share_of(rows[skew.holdup.worst()], total_amount(rows))) : "so much",
                     skewed_table(skew), placeholder_in_words(*skew.hot_key));
}

// The rows as they were before any partial aggregate, and the keys over them.
NodeId ungrouped_rows(const SkewCase& skew) {
  const PlanIndex& plan = skew.plan();
  const NodeId source = plan.source_of(skew.site.rows_from);
  const bool is_partial =
      skew.site.kind == Operator::aggregate && source != no_node && is_partial_aggregate(plan, source);
  return is_partial && plan.input(source) != no_node ? plan.input(source) : skew.site.rows_from;
}

Fix route_fix(const SkewCase& skew) {
  const Placeholder& key = *skew.hot_key;
  const bool can_match = !key.is_null() || std::ranges::all_of(skew.site.keys.items, &Key::null_safe);
  const std::string how =
      can_match ? fmt::format("Join the rows with {} to their few matches by broadcast, and shuffle only the rest.",
                              placeholder_in_words(key))
                : "NULL matches nothing, so those rows need no shuffle: set them aside and add them back.";
  return {.title = fmt::format("Route the rows with {} around the join", placeholder_in_words(key)),
          .explanation = sentences({how, "The result is the same.", data_quality_note(skew)}),
          .snippets = route_code(target_of(skew), skew.site.node, skew.site.side, key)};
}

Fix broadcast_fix(const SkewCase& skew, const BroadcastFit& fit) {
  const SkewSite& site = skew.site;
  const double threshold = skew.settings().bytes(setting::broadcast_threshold);
  constexpr double room_to_grow = 1.25;
  const std::string needed = size_setting(std::exp2(std::ceil(std::log2(std::max(room_to_grow * fit.bytes, mib)))));
  std::string automatic =
      fmt::format("Spark's estimate of its size was over `{}`, so it takes the hint.", setting::broadcast_threshold);
  if (threshold < fit.bytes) {
    automatic = fmt::format("Use the hint, or set `{}` to {}: it is {} now.", setting::broadcast_threshold, needed,
                            threshold < 0 ? "off" : size_setting(threshold));
  }
  const NodeId next = gathers_key_again(skew.plan(), site.node);
  const bool was_repartitioned = site.shuffle.partitioning.origin == Partitioning::Origin::repartition;
  return {.title = fmt::format("Broadcast {} ({})", other_table(skew), human_bytes(fit.bytes)),
          .explanation = sentences(
              {fmt::format("Then {} is not shuffled by the key at all. In your own join, only the hint changes.",
                           skewed_table(skew)),
               fit.in_words(), automatic, was_repartitioned ? "Remove the repartition before the join too." : "",
               next != no_node ? capitalised(phrase_of(skew.plan(), next)) + " shares this shuffle, and needs the same."
                               : ""}),
          .snippets = broadcast_code(target_of(skew), site.node, opposite(site.side))};
}

Fix aqe_fix(const SkewCase& skew, const Cure& cure) {
  const AqeSizes& sizes = *skew.aqe.sizes;
  const RunStage* writer = skew.site.shuffle.writer;
  const bool is_finest = writer != nullptr && real(cure.pieces) == writer->partitions();
  return {.title = fmt::format("Let AQE split it into {}", counted(real(cure.pieces), "piece")),
          .explanation = sentences(
              {fmt::format("With these settings the {} partition, {} the median, counts as skewed. No code changes.",
                           human_bytes(sizes.partition_bytes), human_ratio(sizes.partition_bytes / sizes.median_bytes)),
               is_finest ? fmt::format("It cannot be cut finer than the {} that wrote it.",
                                       counted(real(cure.pieces), "map task"))
                         : "",
               skew.aqe.has(AqeObstacle::sizes_averaged) ? "Map tasks then report its blocks' true sizes." : "",
               skew.aqe.has(AqeObstacle::extra_shuffle) ? "Forcing the split adds a shuffle after the join." : ""})};
}

Fix join_fix(const SkewCase& skew, const Cure& cure) {
  const SkewSite& site = skew.site;
  const std::string big = skewed_table(skew);
  const std::string other = other_table(skew);
  switch (cure.kind) {
    case CureKind::broadcast:
      return broadcast_fix(skew, *cure.fit);
    case CureKind::tune_aqe:
      return aqe_fix(skew, cure);
    case CureKind::distinct_keys:
      return {.title = fmt::format("Reduce {} to its distinct keys first", big),
              .explanation =
                  sentences({"This join asks only whether a match exists there, and each map task can drop its repeats "
                             "before the shuffle.",
                             site.join->condition && !cure.saving_ms
                                 ? "That pays only if the columns of the further condition have few values for one key."
                                 : ""}),
              .snippets = distinct_keys_code(target_of(skew), site.node)};
    case CureKind::salt:
      return {.title = fmt::format("Salt the hot keys {} ways", cure.pieces),
              .explanation = sentences({fmt::format("Give the hot keys' rows in {} a salt, and copy their matches in "
                                                    "{} once for each. Other keys stay as they are.",
                                                    big, other),
                                        salt_count_reason(skew, cure),
                                        "The code counts the keys first, so no list of them goes stale."}),
              .snippets = salted_join_code(target_of(skew), site.node, site.side, spread_of(skew, cure))};
    case CureKind::swap_build_side:
      return {
          .title = fmt::format("Stream {}, and build the hash table from {}", big, other),
          .explanation = sentences({fmt::format("Spark broadcast {0}, so the task that holds the repeated key's one "
                                                "row in {1} gets all its matches. The other way round, they are spread "
                                                "as the files of {0} are. The size of {1} is an estimate.",
                                                big, other),
                                    cure.fit->in_words()}),
          .snippets = broadcast_code(target_of(skew), site.node, opposite(site.side))};
    case CureKind::fix_duplicates:
      return {
          .title = fmt::format("Check whether {} should repeat on both sides",
                               named_list(key_paths(skew.plan(), site.rows_from, site.keys))),
          .explanation = fmt::format(
              "A key with m rows in {} and n in {} gives m × n. If one side should have one row for each key, the "
              "output is wrong as well as slow: remove the duplicates there, or add the missing column to the join.",
              big, other)};
    default:
      return route_fix(skew);
  }
}

Fix ranges_fix(const SkewCase& skew, const Cure& cure) {
  const WindowStack& windows = *cure.windows;
  const Expr value = as_written(skew.plan(), windows.top, windows.first_sort_key().value);
  return {
      .title =
          fmt::format("Compute the window in ranges of {}, and add each range's offset", named_list(paths_in({value}))),
      .explanation = sentences(
          {"A row's rank or running total is what the earlier ranges come to plus its own within its range, so the "
           "ranges can run side by side.",
           ranges_are_even(type_of(*value))
               ? fmt::format(
                     "There are {} of equal width, which suits times and ids; values that bunch up need more of them.",
                     cure.pieces)
               : "Their bounds are a sample of the values, so the saving holds only if there are many different "
                 "ones."}),
      .snippets = window_in_ranges_code(target_of(skew), windows, spread_of(skew, cure))};
}

Fix grouping_fix(const SkewCase& skew, const Cure& cure) {
  switch (cure.kind) {
    case CureKind::rank_in_ranges:
      return ranges_fix(skew, cure);
    case CureKind::window_to_aggregate:
      return {.title = fmt::format("Compute the {}totals with an aggregate, and join them back",
                                   skew.site.keys.empty() ? "" : "hot keys' "),
              .explanation =
                  "This window gives every row of a key the same value. An aggregate gets that value without moving "
                  "the rows to one task.",
              .snippets = window_totals_code(target_of(skew), *cure.windows, spread_of(skew, cure))};
    case CureKind::narrow_window:
      return {.title = skew.site.keys.empty() ? "Check whether the window can have a PARTITION BY"
                                              : "Check whether the window can be partitioned by one more column",
              .explanation =
                  "A salt would change a window's result, and so does a finer partition unless the logic allows it, as "
                  "when no frame spans two days. To keep only each key's first row, use max_by or min_by in an "
                  "aggregate. For ids that need only be unique, use monotonically_increasing_id()."};
    case CureKind::split_groups:
      return {
          .title = "Check whether the function can work on smaller groups",
          .explanation =
              "Spark hands it each group whole, with no partial step. If its results can be combined, group by the key "
              "and a salt or a day, and combine them afterwards. If built-in aggregates can do the work, use those."};
    case CureKind::collect_less:
      return {.title = "Check whether less can be kept for each key",
              .explanation =
                  "The result for a key is one row, which one task must hold whole, and salting cannot shrink it. Use "
                  "count for the size of a list, max_by for its latest item and approx_percentile for a percentile; "
                  "cap the rows for each key; or group by one more column, such as the day."};
    default:
      return {.title = fmt::format("Leave out the rows with {}, if they are not a real group",
                                   placeholder_in_words(*skew.hot_key)),
              .explanation =
                  sentences({"This changes the result. They are one group only because they share a stand-in for a "
                             "missing key, and leaving them out removes that group, so check that nothing reads it.",
                             data_quality_note(skew)}),
              .snippets = excluding_code(target_of(skew), ungrouped_rows(skew), skew.site.keys, *skew.hot_key,
                                         skew.site.kind == Operator::window ? "window" : "aggregation")};
  }
}

Fix more_partitions_fix(const SkewCase& skew, const Cure& cure) {
  if (skew.site.node == no_node || skew.site.rows_from == no_node) {
    return {.title = fmt::format("Give this shuffle {}", counted(real(cure.pieces), "partition")),
            .explanation = "Pass the number to the operation that shuffles, or set `spark.default.parallelism`."};
  }
  const bool is_coalesce = skew.plan().kind(skew.site.node) == NodeKind::coalesce;
  return {
      .title = fmt::format("Use {} partitions, not one", cure.pieces),
      .explanation = sentences({is_coalesce ? "coalesce(1) also pulls all the work before it into that one task." : "",
                                "If one output file is a must, do the work in parallel and put repartition(1) last, "
                                "just before the write."}),
      .snippets = repartition_code(target_of(skew), skew.site.rows_from, cure.pieces,
                                   is_coalesce ? "coalesce" : "repartition")};
}

Fix spread_repartition_fix(const SkewCase& skew, const Cure& cure) {
  const bool has_few_keys = skew.holdup.cause == Cause::few_keys;
  const bool writes = std::ranges::count(skew.stage().nodes(), NodeKind::write,
                                         [&](NodeId node) { return skew.plan().kind(node); }) > 0;
  const bool can_rebalance = skew.settings().version().at_least(3, 2) && skew.plan().is_adaptive();
  Spread spread = spread_of(skew, cure);
  if (has_few_keys) spread.hot_keys = 0;
  return {
      .title = fmt::format("Repartition by the key and a salt, {} ways for {}", cure.pieces,
                           has_few_keys ? "each key" : "the hot keys"),
      .explanation = sentences(
          {writes ? fmt::format("Each such key's rows then go to up to {} files, written side by side.", cure.pieces)
                  : "Use this only if nothing later needs a key's rows in one partition.",
           salt_count_reason(skew, cure),
           can_rebalance
               ? "The REBALANCE hint is an alternative: AQE then splits any partition above the advisory size."
               : ""}),
      .snippets = spread_repartition_code(target_of(skew), skew.site.node, rounded(skew.reducers()), spread)};
}

Fix shuffle_fix(const SkewCase& skew, const Cure& cure) {
  switch (cure.kind) {
    case CureKind::shuffle_partitions:
      return {.title = fmt::format("Shuffle into {}, not one", counted(real(cure.pieces), "partition")),
              .explanation = sentences(
                  {fmt::format("`{}` is 1, so every shuffle has one task.", skew.settings().shuffle_partitions_key()),
                   skew.is_streaming()
                       ? "A stream keeps that number in its checkpoint, so a new one needs a new checkpoint."
                       : ""})};
    case CureKind::more_partitions:
      return more_partitions_fix(skew, cure);
    case CureKind::drop_repartition:
      return {.title = "Remove the repartition before the aggregation",
              .explanation =
                  "Spark aggregates in two phases by itself: each map task sends one row for each key. The repartition "
                  "moves every row first.",
              .snippets = unpartitioned_code(target_of(skew), skew.site.node)};
    case CureKind::spread_repartition:
      return spread_repartition_fix(skew, cure);
    case CureKind::merge_repartition:
      return {.title = "Stop the MERGE from repartitioning before it writes",
              .explanation =
                  "Delta adds this repartition itself, to write one file for each of the table's partitions. Without "
                  "it the write is spread, and makes more files."};
    default:
      return {.title = "Add a column with many values to the sort",
              .explanation =
                  "Rows with equal sort keys cannot be cut into ranges. With an id as the last sort column they can, "
                  "and the order by the other columns stays."};
  }
}

Fix split_input_fix(const SkewCase& skew, const Cure& cure) {
  const Table table = parse_scan(skew.plan()[skew.site.node]);
  const bool is_text_file = table.format == "csv" || table.format == "json" || table.format == "text";
  return {
      .title = fmt::format("Rewrite {} as files of equal size", named(table.name)),
      .explanation =
          is_text_file
              ? "Spark cannot split a gzip file, or CSV or JSON read with multiLine, so one task reads it whole. Have "
                "the producer write Parquet or several smaller files, or convert it once if it is read more than once."
              : "Spark cuts files by bytes, and only between row groups, so a large row group or a well-compressed "
                "file gives one task far more rows. Write more files, or lower parquet.block.size.",
      .snippets = split_input_code(target_of(skew), skew.site.node, cure.pieces)};
}

Fix other_fix(const SkewCase& skew, const Cure& cure) {
  switch (cure.kind) {
    case CureKind::split_input:
      return split_input_fix(skew, cure);
    case CureKind::partition_jdbc:
      return {
          .title = skew.stage().partitions() > 1 ? "Set the read's bounds to where the rows are"
                                                 : "Read the table in even ranges",
          .explanation = fmt::format(
              "Set the options partitionColumn, lowerBound, upperBound and numPartitions ({} would fill the cluster) "
              "on an indexed column whose values are spread evenly. The bounds filter nothing: rows outside them all "
              "go to the first or last task, so take them from the column's least and greatest value.",
              cure.pieces)};
    case CureKind::split_kafka:
      return {.title = fmt::format("Set the Kafka source's option `minPartitions` to {}", cure.pieces),
              .explanation =
                  "Spark then cuts the largest topic partitions' offsets into several tasks, so a partition's records "
                  "are no longer handled in order. The lasting cure is a producer key that spreads the records."};
    case CureKind::repartition_after_read:
      if (cure.pieces == 0) {
        return {.title = "Even out the input, or repartition right after reading it",
                .explanation = "One task reads far more than the rest, as when a gzip file cannot be split."};
      }
      return {.title = fmt::format("Repartition into {} right after {}", counted(real(cure.pieces), "partition"),
                                   skew.holdup.load.is_output ? "the filter" : "reading"),
              .explanation =
                  "The read stays in one task, but the work after it is spread. The log does not say how the time "
                  "divides between the two."};
    case CureKind::repartition_after_explode:
      return {.title = "Repartition right after the step that multiplies the rows",
              .explanation =
                  "That step stays in one task, but the work after it is spread. Check too whether so long a list is "
                  "meant to be there."};
    case CureKind::combine_first:
      return {.title = "Combine before the shuffle, or salt the hot keys",
              .explanation =
                  "Use reduceByKey or aggregateByKey in place of groupByKey, so that each map task sends one value for "
                  "each key. For a join, broadcast the smaller side as a map. To find the hot keys: "
                  "rdd.keys().sample(False, 0.01).countByValue()."};
    default:
      return {
          .title = "Check whether the step can have one more key, or fewer rows",
          .explanation =
              "No rewrite of this step alone is sure to give the same rows and spread the work. A further key such as "
              "the day would, if the logic allows it, and so would filtering or aggregating the hot key's rows first."};
  }
}

std::string_view further_gain_of(const SkewCase& skew, const Cure& cure) {
  switch (cure.kind) {
    case CureKind::broadcast:
    case CureKind::drop_repartition:
    case CureKind::distinct_keys:
      return "it also spares the rows their shuffle";
    case CureKind::exclude_placeholder:
      return "those rows' work is not done at all";
    case CureKind::tune_aqe:
      if (!skew.plan().is_adaptive()) return "AQE then also merges the small partitions into fewer tasks";
      [[fallthrough]];
    default:
      return "its pieces also fill the slots better than even tasks would";
  }
}

Fix worded(const SkewCase& skew, const Cure& cure) {
  if (cure.kind <= CureKind::fix_duplicates) return join_fix(skew, cure);
  if (cure.kind <= CureKind::exclude_placeholder) return grouping_fix(skew, cure);
  return cure.kind <= CureKind::break_ties ? shuffle_fix(skew, cure) : other_fix(skew, cure);
}

}  // namespace

CodeTarget code_target(const Run& run, const RunStage& stage) {
  return {*stage.plan, SqlDialect::of(run.settings(stage.query)), runs_in_stream(run.app(), *stage.main)};
}

std::string placeholder_in_words(const Placeholder& placeholder) {
  if (placeholder.is_null()) return "NULL";
  return placeholder.text.empty() ? "the empty string" : named(placeholder.text);
}

std::string skewed_table(const SkewCase& skew) {
  return named(table_of(skew.plan(), skew.site.rows_from, skew.site.join ? skew.site.keys : Keys()));
}

Fix fix_for(const SkewCase& skew, const Cure& cure, double lost_ms) {
  Fix fix = worded(skew, cure);
  // Within a tenth, two estimates are the same.
  constexpr double clearly_more = 1.1;
  if (real(cure.saving_ms.value_or(0)) > clearly_more * lost_ms)
    fix.explanation += fmt::format(" It saves more than the skew cost, because {}.", further_gain_of(skew, cure));
  if (!cure.settings.empty()) fix = settings_fix({}, std::move(fix.title), std::move(fix.explanation), cure.settings);
  fix.kind = name_in(cure_names, cure.kind);
  fix.saving_ms = cure.saving_ms;
  return fix;
}

std::optional<Fix> census_for(const SkewCase& skew) {
  const SkewSite& site = skew.site;
  if (site.keys.empty() || !site.keys.is_whole || site.rows_from == no_node || skew.is_streaming()) return std::nullopt;
  return Fix{.kind = "census",
             .title = fmt::format("Count the keys in {}", skewed_table(skew)),
             .explanation =
                 "A log holds no key values. This shows the top keys among the rows that enter the step, each one's "
                 "share, and how many rows have NULL or a placeholder.",
             .snippets = census_code(target_of(skew), ungrouped_rows(skew), site.keys)};
}

}  // namespace skewscope
