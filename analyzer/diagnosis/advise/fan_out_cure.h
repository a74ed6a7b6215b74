// How to spread a multiplying join whose small input was given too few tasks.
#pragma once

#include "analyzer/diagnosis/explain/fan_out.h"

namespace skewscope {

struct JoinSpread {
  std::int64_t partitions = 0;
  // Broadcasting this side lets the other be dealt out row by row, which divides even one key's pairs. Without it, both
  // sides are partitioned by the keys.
  std::optional<Side> broadcast_side;
  bool was_merged_by_aqe = false;
  double min_partition_bytes = 0;  // that would keep AQE from merging; zero when that setting is not the reason
  double saving_ms = 0;
};

// Nothing unless the stage lacked tasks.
std::optional<JoinSpread> advise_join_spread(const Run& run, const RunStage& stage, const FanOut& fan_out);

}  // namespace skewscope
