#include "analyzer/diagnosis/explain/aqe.h"

#include "analyzer/diagnosis/explain/keys/hot_reducer.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

using enum AqeObstacle;

bool is_switched_off(const PlanIndex& plan, const SparkSettings& settings) {
  return !plan.is_adaptive() || !settings.flag(setting::skew_join);
}

// Both inputs must be shuffles that the planner put there.
bool has_splittable_shape(const PlanIndex& plan, NodeId join, SparkVersion version) {
  const auto is_planned_shuffle = [&](Side side) {
    const NodeId source = plan.source_of(plan.input(join, side));
    return source != no_node && plan.kind(source) == NodeKind::exchange &&
           read_partitioning(plan[source]).origin <= Partitioning::Origin::planner;
  };
  const bool suits_old_rule =
      contains(plan[join].name, "SortMerge") && plan.exchanges_into(plan.fragment_of(join)).size() == 2;
  return is_planned_shuffle(Side::left) && is_planned_shuffle(Side::right) &&
         (version.at_least(3, 2) || suits_old_rule);
}

bool would_add_shuffle(const PlanIndex& plan, NodeId join, const SparkSettings& settings) {
  const bool forced = settings.version().at_least(3, 3) && settings.flag(setting::force_skew_join);
  return !forced && relies_on_partitioning(plan, plan[join].parent) != no_node;
}

// The hot side's sizes. Spark's median is over reducers, which coalescing hides, so then the mean of the rest serves.
AqeSizes sizes_of(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site, const SparkSettings& settings) {
  const bool side_is_known = !site.shuffle.bytes.empty() && site.shuffle.bytes[holdup.worst()] >= 0;
  Amounts bytes = side_is_known ? site.shuffle.bytes : amounts_of(tasks.partitions, Metric::shuffle_read_bytes);
  if (holdup.load.inferred || bytes[holdup.worst()] < 0)
    bytes[holdup.worst()] = typical_amount(bytes) * share_of(holdup.load.amounts[holdup.worst()], holdup.load.typical);
  const double reducers = real(site.shuffle.partitioning.partitions);
  double hot_bytes = 0;
  for (const std::size_t at : holdup.culprits) hot_bytes += std::max(0.0, bytes[at]);
  const bool merged = reducers > real(bytes.size()) && site.shuffle.reader != no_node;
  const double median = merged ? share_of(total_amount(bytes) - hot_bytes, reducers - real(holdup.culprits.size()))
                               : typical_amount(bytes);
  return {bytes[holdup.worst()], std::max(median, 1.0), settings.bytes(setting::skew_threshold),
          settings.number(setting::skew_factor)};
}

// With many reducers, a map task reports only the average of its smaller blocks (HighlyCompressedMapStatus).
bool averages_blocks(const SparkSettings& settings, std::int64_t reducers, double block_bytes) {
  const bool spares_skewed_blocks =
      settings.version().at_least(3, 3) && settings.number(setting::accurate_block_factor) > 0;
  return real(reducers) > settings.number(setting::max_exact_partitions) && !spares_skewed_blocks &&
         block_bytes < settings.bytes(setting::accurate_block_size);
}

std::vector<AqeObstacle> obstacles_of(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site,
                                      const AqeSizes& sizes, const SparkSettings& settings) {
  const PlanIndex& plan = *tasks.stage.plan;
  const auto [first_piece, last_piece] = pieces_of(tasks, site, holdup.worst());
  const bool was_split = first_piece != last_piece;
  std::vector<AqeObstacle> found;
  const auto note = [&](AqeObstacle obstacle, bool applies) {
    if (applies) found.push_back(obstacle);
  };
  note(unavailable, !settings.version().at_least(3, 0));
  note(disabled, is_switched_off(plan, settings));
  note(join_type, site.join->type != JoinType::unknown && !aqe_can_split(site.join->type, site.side) &&
                      plan.kind(site.node) == NodeKind::shuffle_join);
  note(broadcast_join, plan.kind(site.node) != NodeKind::shuffle_join);
  note(split_too_coarse, was_split);
  if (was_split || plan.kind(site.node) != NodeKind::shuffle_join) return found;
  note(below_threshold, sizes.partition_bytes <= sizes.threshold_bytes);
  note(below_factor, sizes.partition_bytes <= sizes.factor * sizes.median_bytes);
  note(extra_shuffle, would_add_shuffle(plan, site.node, settings));
  note(plan_shape, !has_splittable_shape(plan, site.node, settings.version()));
  const RunStage* writer = site.shuffle.writer;
  const double mappers = writer != nullptr ? writer->partitions() : 0;
  note(sizes_averaged,
       averages_blocks(settings, site.shuffle.partitioning.partitions, sizes.partition_bytes / std::max(mappers, 1.0)));
  // All else being in order, the rule cut the partition between mappers and was left with one piece.
  constexpr double nearly_all = 0.8;
  const auto fits_one_mapper = [&] {
    const Column& written = writer->main->tasks.column(Metric::shuffle_write_bytes);
    return real(std::ranges::max(written.values())) >= nearly_all * sizes.partition_bytes;
  };
  note(one_mapper, mappers == 1 || (found.empty() && writer != nullptr && fits_one_mapper()));
  note(unexplained, found.empty());
  return found;
}

AqeObstacle obstacle_in_plan(const PlanIndex& plan, NodeId join, const SparkSettings& settings) {
  if (!settings.version().at_least(3, 0)) return unavailable;
  if (is_switched_off(plan, settings)) return disabled;
  const JoinType type = join_type_of(plan, join);
  if (type != JoinType::unknown && !aqe_can_split(type, Side::left) && !aqe_can_split(type, Side::right))
    return join_type;
  if (!has_splittable_shape(plan, join, settings.version())) return plan_shape;
  return would_add_shuffle(plan, join, settings) ? extra_shuffle : below_threshold;
}

}  // namespace

AqeVerdict judge_aqe(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site) {
  if (!site.join) return {.obstacles = {not_a_join}};
  const SparkSettings settings = tasks.run.settings(tasks.stage.query);
  const AqeSizes sizes = sizes_of(tasks, holdup, site, settings);
  return {obstacles_of(tasks, holdup, site, sizes, settings), sizes,
          site.shuffle ? std::optional(sizes) : std::nullopt};
}

SkewSplits splits_of_join(const PlanIndex& plan, NodeId join) {
  SkewSplits splits{.used = is_skew_join(plan[join])};
  if (!splits.used) return splits;
  for (const Side side : {Side::left, Side::right}) {
    const NodeId reader = plan.first_below(plan.input(join, side), NodeKind::shuffle_reader);
    if (reader == no_node) continue;
    splits.partitions = saturating_add(splits.partitions, plan.total(reader, SqlMetric::skewed_partitions).value_or(0));
    splits.splits = saturating_add(splits.splits, plan.total(reader, SqlMetric::skewed_splits).value_or(0));
  }
  return splits;
}

std::vector<JoinOutcome> join_outcomes(const Run& run) {
  std::vector<JoinOutcome> decisions;
  for (const PlanIndex* plan : run.final_plans()) {
    const SparkSettings settings = run.settings(&plan->query());
    for (NodeId node = 0; node < plan->size(); ++node) {
      if (plan->kind(node) != NodeKind::shuffle_join || plan->is_copy(node)) continue;
      decisions.push_back({plan, node, splits_of_join(*plan, node), obstacle_in_plan(*plan, node, settings)});
    }
  }
  std::ranges::stable_sort(decisions, {}, [](const JoinOutcome& outcome) { return outcome.plan->query().id; });
  return decisions;
}

}  // namespace skewscope
