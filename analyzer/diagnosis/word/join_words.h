// The findings about joins, as sentences and code.
#pragma once

#include "analyzer/diagnosis/explain/fan_out.h"
#include "analyzer/diagnosis/explain/join_strategy.h"
#include "analyzer/diagnosis/finding.h"

namespace skewscope {

void word_missed_broadcast(const Run& run, const Found<MissedBroadcast>& found, Finding& finding);
void word_large_broadcast(const Run& run, const Found<LargeBroadcast>& found, Finding& finding);
void word_loop_join(const Run& run, const Found<LoopJoin>& found, Finding& finding);
void word_fan_out(const Run& run, const Found<FanOut>& found, Finding& finding);

}  // namespace skewscope
