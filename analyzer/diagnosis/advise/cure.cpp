#include "analyzer/diagnosis/advise/cure.h"

#include <cmath>

#include "analyzer/diagnosis/advise/rewritten_tasks.h"
#include "analyzer/diagnosis/plan/tables.h"

namespace skewscope {
namespace {

Cures cures_without_plan(const SkewCase& skew) {
  if (skew.site.kind == Operator::scan) return {{CureKind::repartition_after_read}};
  if (skew.holdup.cause == Cause::single_partition)
    return {{.kind = CureKind::more_partitions, .pieces = rounded(skew.stage().slots)}};
  return {{CureKind::combine_first}};
}

// The planner made one partition only because a setting told it to.
std::optional<Cure> shuffle_partitions(const SkewCase& skew) {
  const SparkSettings settings = skew.settings();
  const std::string_view key = settings.shuffle_partitions_key();
  const bool is_planned =
      skew.site.shuffle && skew.site.shuffle.partitioning.origin != Partitioning::Origin::repartition;
  const bool needs_all_rows = skew.site.kind != Operator::sort && keys_of(skew.plan(), skew.site.node).empty();
  if (skew.holdup.cause != Cause::single_partition || !is_planned || settings.number(key) != 1 || needs_all_rows)
    return std::nullopt;
  // AQE merges what is too small, and without it a few tasks for each slot even out their ends.
  constexpr double spark_default = 200;
  constexpr double tasks_for_each_slot = 3;
  const double wanted =
      std::max(tasks_for_each_slot * skew.stage().slots, skew.plan().is_adaptive() ? spark_default : 0);
  Cure cure{.kind = CureKind::shuffle_partitions, .pieces = rounded(wanted)};
  if (skew.is_streaming()) return cure;
  cure.settings.emplace(key, std::to_string(cure.pieces));
  cure.saving_ms = skew.forecast.saving_ms(split_into(skew, skew.stage().slots));
  return cure;
}

std::optional<Cure> divided_window(const SkewCase& skew) {
  auto windows = skew.is_streaming() ? std::nullopt : read_divisible_windows(skew.plan(), skew.site.node);
  if (!windows || gathers_key_again(skew.plan(), windows->top) != no_node) return std::nullopt;
  const bool has_keys = !windows->keys.empty();
  if (windows->has_only_totals()) {
    Rewrite rewrite = has_keys ? routed_around_shuffle(skew) : done_by_mappers(skew);
    rewrite.extra_ms = 2 * extra_pass_ms(skew);
    return Cure{.kind = CureKind::window_to_aggregate,
                .saving_ms = skew.forecast.saving_ms(rewrite),
                .windows = std::move(windows)};
  }
  // With no key the rewrite adds the first hash shuffle, which has the session's number of partitions.
  const SparkSettings settings = skew.settings();
  const std::int64_t ranges = has_keys ? salts_for(skew) : rounded(settings.number(settings.shuffle_partitions_key()));
  if (ranges < 2) return std::nullopt;
  Rewrite rewrite =
      has_keys ? salted(skew, real(ranges)) : split_into(skew, std::min(real(ranges), skew.stage().slots));
  // The hot keys are counted twice over, and the ranges once, each with the sort column.
  constexpr double extra_passes = 4;
  rewrite.extra_ms = extra_passes * extra_pass_ms(skew);
  return Cure{.kind = CureKind::rank_in_ranges,
              .saving_ms = skew.forecast.saving_ms(rewrite),
              .pieces = ranges,
              .windows = std::move(windows)};
}

Cures grouping_cures(const SkewCase& skew) {
  Cures cures;
  if (skew.site.kind == Operator::window) {
    if (auto cure = divided_window(skew)) cures.push_back(std::move(*cure));
    cures.push_back({CureKind::narrow_window});
  } else {
    // Spark already aggregates in two phases wherever that helps, so a salt would only add a third.
    const bool is_built_in = skew.plan().kind(skew.site.node) == NodeKind::aggregate;
    cures.push_back({is_built_in ? CureKind::collect_less : CureKind::split_groups});
  }
  if (skew.hot_key && skew.site.keys.is_whole) {
    Rewrite rewrite{.task_ms = skew.tasks.durations()};
    rewrite.task_ms[skew.holdup.worst()] = std::min(skew.worst().ms, skew.tasks.typical_ms);
    cures.push_back({CureKind::exclude_placeholder, skew.forecast.saving_ms(rewrite)});
  }
  return cures;
}

Cure more_partitions(const SkewCase& skew) {
  Rewrite rewrite = split_into(skew, skew.stage().slots);
  // A coalesce has no shuffle, and the repartition adds one, which takes about this share of a task.
  constexpr double shuffle_share = 0.25;
  if (skew.plan().kind(skew.site.node) == NodeKind::coalesce)
    rewrite.extra_ms = shuffle_share * rewrite.task_ms.front();
  return {CureKind::more_partitions, skew.forecast.saving_ms(rewrite), rounded(skew.stage().slots)};
}

Cures repartition_cures(const SkewCase& skew) {
  const PlanIndex& plan = skew.plan();
  const SkewSite& site = skew.site;
  if (is_delta_merge(plan.query()) && site.shuffle.partitioning.origin == Partitioning::Origin::repartition)
    return {{.kind = CureKind::merge_repartition, .settings = {{std::string(setting::merge_repartition), "false"}}}};
  if (skew.holdup.cause == Cause::single_partition) {
    const bool is_users =
        plan.kind(site.node) == NodeKind::coalesce || site.shuffle.partitioning.origin != Partitioning::Origin::planner;
    return is_users ? Cures{more_partitions(skew)} : Cures();
  }
  if (site.shuffle.partitioning.scheme == Partitioning::Scheme::range) return {{CureKind::break_ties}};
  if (site.keys.empty()) return {};
  const NodeId user = relies_on_partitioning(plan, plan[site.node].parent);
  if (user != no_node && plan.kind(user) == NodeKind::aggregate) {
    Rewrite rewrite = done_by_mappers(skew);
    rewrite.extra_ms = 2 * extra_pass_ms(skew);
    return {{CureKind::drop_repartition, skew.forecast.saving_ms(rewrite)}};
  }
  // A function over whole partitions may count on finding all of a key's rows there.
  const bool sees_partitions = std::ranges::any_of(skew.stage().nodes(), [&](NodeId node) {
    return plan.kind(node) == NodeKind::row_function && plan[node].name.starts_with("Map");
  });
  const bool counts_keys = skew.holdup.cause != Cause::few_keys;
  const std::int64_t salts = salts_for(skew);
  if (sees_partitions || !site.keys.is_whole || skew.is_streaming() || salts < 2) return {{CureKind::change_keys}};
  Rewrite rewrite = salted(skew, real(salts));
  if (counts_keys) rewrite.extra_ms = 2 * extra_pass_ms(skew);
  return {{CureKind::spread_repartition, skew.forecast.saving_ms(rewrite), salts}};
}

Cures scan_cures(const SkewCase& skew) {
  const std::string format = parse_scan(skew.plan()[skew.site.node]).format;
  const Load& load = skew.holdup.load;
  const double slots = skew.stage().slots;
  const Cure afterwards{.kind = CureKind::repartition_after_read, .pieces = rounded(slots)};
  if (format.empty() || load.is_output) return {afterwards};
  if (format == "jdbc") return {{.kind = CureKind::partition_jdbc, .pieces = rounded(slots)}, afterwards};
  // As many pieces as make the largest an ordinary size, within what is usual for one table's files.
  constexpr double usual_files = 64;
  const double to_typical =
      skew.holdup.cause == Cause::single_partition ? 0 : share_of(load.amounts[skew.holdup.worst()], load.typical);
  const double pieces = std::ceil(std::clamp(to_typical, std::min(slots, usual_files), std::max(usual_files, slots)));
  // The option acts only when it is above the number of the topic's partitions.
  if (format == "kafka")
    return {{.kind = CureKind::split_kafka, .pieces = rounded(skew.stage().partitions() + pieces)}, afterwards};
  return {{CureKind::split_input, skew.forecast.saving_ms({.task_ms = skew.holdup.even_ms}), rounded(pieces)},
          afterwards};
}

Cures valid_cures(const SkewCase& skew) {
  const SkewSite& site = skew.site;
  if (site.node == no_node || site.rows_from == no_node) return cures_without_plan(skew);
  if (auto cure = shuffle_partitions(skew)) return {std::move(*cure)};
  if (site.join) return join_cures(skew);
  if (skew.holdup.cause == Cause::row_explosion) return {{CureKind::repartition_after_explode}};
  if (site.kind == Operator::window || site.kind == Operator::aggregate) return grouping_cures(skew);
  return site.kind == Operator::scan ? scan_cures(skew) : repartition_cures(skew);
}

}  // namespace

NodeId gathers_key_again(const PlanIndex& plan, NodeId node) {
  // An aggregate shrinks the key in the map tasks first.
  const NodeId next = relies_on_partitioning(plan, plan[node].parent);
  return next == no_node || plan.kind(next) == NodeKind::aggregate ? no_node : next;
}

Advice advice_for(const SkewCase& skew) {
  // Two runs of one stage differ by more than this, so a smaller saving is none.
  constexpr double least_share = 0.02;
  Cures cures = valid_cures(skew);
  const std::size_t useless = std::erase_if(cures, [&](const Cure& cure) {
    return cure.saving_ms && real(*cure.saving_ms) <= least_share * skew.worst().ms;
  });
  const bool none_pays = useless > 0 && std::ranges::none_of(cures, [](const Cure& cure) {
                           return cure.saving_ms && cure.kind != CureKind::exclude_placeholder;
                         });
  return {std::move(cures), none_pays};
}

}  // namespace skewscope
