// What would cure a skewed stage, as data. Only what is valid for the plan, and is expected to help, is offered.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analyzer/diagnosis/explain/broadcast_fit.h"
#include "analyzer/diagnosis/explain/skew_case.h"
#include "analyzer/diagnosis/plan/window_stack.h"

namespace skewscope {

enum class CureKind : std::uint8_t {
  route_nulls,
  route_sentinel,
  broadcast,
  tune_aqe,
  distinct_keys,
  salt,
  swap_build_side,
  fix_duplicates,
  rank_in_ranges,
  window_to_aggregate,
  narrow_window,
  split_groups,
  collect_less,
  exclude_placeholder,
  shuffle_partitions,
  more_partitions,
  drop_repartition,
  spread_repartition,
  merge_repartition,
  break_ties,
  split_input,
  partition_jdbc,
  split_kafka,
  repartition_after_read,
  repartition_after_explode,
  combine_first,
  change_keys,
};

constexpr auto cure_names = std::to_array<std::string_view>({"route-nulls",
                                                             "route-sentinel",
                                                             "broadcast",
                                                             "tune-aqe",
                                                             "distinct-keys",
                                                             "salt",
                                                             "swap-build-side",
                                                             "fix-duplicates",
                                                             "rank-in-ranges",
                                                             "window-to-aggregate",
                                                             "narrow-window",
                                                             "split-groups",
                                                             "collect-less",
                                                             "exclude-placeholder",
                                                             "shuffle-partitions",
                                                             "more-partitions",
                                                             "drop-repartition",
                                                             "spread-repartition",
                                                             "merge-repartition",
                                                             "break-ties",
                                                             "split-input",
                                                             "partition-jdbc",
                                                             "split-kafka",
                                                             "repartition-after-read",
                                                             "repartition-after-explode",
                                                             "combine-first",
                                                             "change-keys"});

struct Cure {
  CureKind kind = CureKind::salt;
  std::optional<std::int64_t> saving_ms;
  std::int64_t pieces = 0;  // salts, ranges, partitions or files
  Settings settings;
  std::optional<BroadcastFit> fit;
  std::optional<WindowStack> windows;
};

using Cures = std::vector<Cure>;

struct Advice {
  Cures cures;             // in the order to try them. One that changes the result comes last, and never alone
  bool none_pays = false;  // every rewrite that is valid was left out for saving nothing
};

Advice advice_for(const SkewCase& skew);

// The parts of advice_for, by operator.
Cures join_cures(const SkewCase& skew);
std::optional<Cure> aqe_cure(const SkewCase& skew);

// The next step that would bring the hot key to one task again, whatever is done at this node; no_node if none does.
NodeId gathers_key_again(const PlanIndex& plan, NodeId node);

}  // namespace skewscope
