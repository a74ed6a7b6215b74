// The AQE settings that would have split this partition.
#include <fmt/format.h>

#include <cmath>

#include "analyzer/diagnosis/advise/cure.h"
#include "analyzer/diagnosis/advise/rewritten_tasks.h"

namespace skewscope {
namespace {

double power_of_two_below(double bytes) { return std::exp2(std::floor(std::log2(std::max(bytes, 1.0)))); }

bool settings_can_help(const SkewCase& skew) {
  using enum AqeObstacle;
  const AqeVerdict& aqe = skew.aqe;
  constexpr std::array beyond_settings = {unavailable, join_type,  split_too_coarse,
                                          plan_shape,  one_mapper, unexplained};
  if (!aqe.sizes || std::ranges::any_of(beyond_settings, [&](AqeObstacle obstacle) { return aqe.has(obstacle); }))
    return false;
  if (aqe.has(extra_shuffle) && !skew.settings().version().at_least(3, 3)) return false;
  // A factor near one would split ordinary partitions too.
  constexpr double least_factor = 3;
  return !skew.is_streaming() && aqe.sizes->partition_bytes >= least_factor * aqe.sizes->median_bytes;
}

// Spark packs consecutive mappers' blocks up to the target, and then merges neighbours that stay under 1.2 times it.
double pieces_at(double hot_bytes, double mappers, double target_bytes) {
  const double blocks_each = std::max(1.0, std::floor(target_bytes / (hot_bytes / mappers)));
  return std::ceil(mappers / blocks_each);
}

}  // namespace

std::optional<Cure> aqe_cure(const SkewCase& skew) {
  if (!settings_can_help(skew)) return std::nullopt;
  const SparkSettings settings = skew.settings();
  const AqeSizes& sizes = *skew.aqe.sizes;
  const double slots = skew.stage().slots;
  const RunStage* writer = skew.site.shuffle.writer;
  const double mappers = std::max(1.0, writer != nullptr ? writer->partitions() : slots);
  Settings changes;
  const auto change = [&](std::string_view key, std::string value) { changes.emplace(key, std::move(value)); };

  if (!skew.plan().is_adaptive()) change(setting::adaptive, "true");
  if (!settings.flag(setting::skew_join)) change(setting::skew_join, "true");
  // Half leaves room for a day on which the key is less hot.
  constexpr double clear_of_threshold = 1.5;
  constexpr double clear_of_factor = 1.2;
  if (sizes.partition_bytes < clear_of_threshold * sizes.threshold_bytes)
    change(setting::skew_threshold, size_setting(power_of_two_below(sizes.partition_bytes / 2)));
  const double ratio = sizes.partition_bytes / sizes.median_bytes;
  if (ratio < clear_of_factor * sizes.factor)
    change(setting::skew_factor, fmt::format("{:.0f}", std::max(2.0, std::floor(ratio / 2))));
  if (skew.aqe.has(AqeObstacle::extra_shuffle)) change(setting::force_skew_join, "true");
  // Half of the hot partition's mean block is above an ordinary one, so few sizes are added to the map statuses.
  if (skew.aqe.has(AqeObstacle::sizes_averaged))
    change(setting::accurate_block_size, size_setting(std::max(1.0, sizes.partition_bytes / mappers / 2)));

  // A piece should take no longer than half of what the whole stage would.
  const double even_stage_ms = sum_of(skew.tasks.durations()) / slots;
  const double wanted_pieces = std::min(mappers, std::ceil(share_of(2 * skew.worst().ms, even_stage_ms)));
  double advisory = std::max(1.0, settings.bytes(setting::advisory_size));
  constexpr double near_enough = 0.7;
  constexpr double merged_up_to = 1.2;
  if (pieces_at(sizes.partition_bytes, mappers, advisory) < near_enough * wanted_pieces) {
    advisory = power_of_two_below(merged_up_to * sizes.partition_bytes / wanted_pieces);
    change(setting::advisory_size, size_setting(advisory));
  }
  const double pieces = pieces_at(sizes.partition_bytes, mappers, std::max(advisory, sizes.median_bytes));
  if (pieces < 2 || changes.empty()) return std::nullopt;

  const double shuffle_bytes = skew.stage().total(Metric::shuffle_read_bytes);
  const double target = std::max(std::min(advisory, settings.coalescing_target(shuffle_bytes, slots)),
                                 settings.smallest_coalesced_bytes());
  const bool starts_coalescing = !skew.plan().is_adaptive() && settings.flag(setting::coalesce);
  Rewrite rewrite = split_and_coalesced(skew, pieces, starts_coalescing ? target : 0);
  if (skew.aqe.has(AqeObstacle::extra_shuffle)) rewrite.extra_ms = extra_pass_ms(skew);

  return Cure{CureKind::tune_aqe, skew.forecast.saving_ms(rewrite), rounded(pieces), std::move(changes)};
}

}  // namespace skewscope
