// What AQE's skew join did, or exactly why it did nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/diagnosis/explain/skew_site.h"

namespace skewscope {

// In the order in which they are reported.
enum class AqeObstacle : std::uint8_t {
  not_a_join,
  unavailable,
  disabled,
  join_type,
  broadcast_join,
  split_too_coarse,
  below_threshold,
  below_factor,
  extra_shuffle,
  plan_shape,
  sizes_averaged,
  one_mapper,
  unexplained,
};

constexpr std::array<std::string_view, 13> aqe_obstacle_names = {
    "not-a-join",       "unavailable",     "disabled",     "join-type",     "broadcast-join",
    "split-too-coarse", "below-threshold", "below-factor", "extra-shuffle", "plan-shape",
    "sizes-averaged",   "one-mapper",      "unexplained"};

struct AqeVerdict {
  std::vector<AqeObstacle> obstacles;  // all that apply, and at least one
  AqeSizes compared;
  std::optional<AqeSizes> sizes;  // the same, where they are of a shuffle that AQE could see

  bool has(AqeObstacle obstacle) const { return std::ranges::count(obstacles, obstacle) > 0; }
};

AqeVerdict judge_aqe(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site);

struct SkewSplits {
  bool used = false;
  std::int64_t partitions = 0;
  std::int64_t splits = 0;
};

SkewSplits splits_of_join(const PlanIndex& plan, NodeId join);

struct JoinOutcome {
  const PlanIndex* plan = nullptr;
  NodeId node = no_node;
  SkewSplits splits;
  AqeObstacle obstacle = AqeObstacle::unexplained;  // where it was not split
};

// For each shuffle join of the final plans, from the plan and settings alone. By query and node.
std::vector<JoinOutcome> join_outcomes(const Run& run);

}  // namespace skewscope
