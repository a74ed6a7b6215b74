// The tasks that each kind of fix would leave, from the stage's fixed cost and cost per row.
#pragma once

#include "analyzer/diagnosis/explain/skew_case.h"

namespace skewscope {

// How long it takes to compute the skewed input once more.
double extra_pass_ms(const SkewCase& skew);

// The hot partition's rows skip the shuffle, and are handled by a second pass of the map tasks.
Rewrite routed_around_shuffle(const SkewCase& skew);
// The shuffle is gone, and the map tasks do the stage's work.
Rewrite done_by_mappers(const SkewCase& skew);
// The map tasks drop the hot rows, and so have next to no shuffle to write.
Rewrite dropped_by_mappers(const SkewCase& skew);
// Each culprit's extra rows are hashed into this many of the existing partitions.
Rewrite salted(const SkewCase& skew, double salts);
// Each culprit becomes this many tasks.
Rewrite split_into(const SkewCase& skew, double pieces);
// As split_into, and the other tasks are merged as AQE would.
Rewrite split_and_coalesced(const SkewCase& skew, double pieces, double target_bytes);

// All the stage's work, in this many equal tasks.
Rewrite shared_among(const SkewCase& skew, double tasks);

// 1 when there is nothing to spread, or nowhere to spread it.
std::int64_t salts_for(const SkewCase& skew);

}  // namespace skewscope
