// How a pipeline stands, in a sentence or two: its latest run first, and then its trend.
#pragma once

#include "analyzer/history/run_state.h"
#include "analyzer/history/trend.h"

namespace skewscope {

struct PipelineStanding {
  std::string headline;
  std::optional<Severity> severity;  // nothing when all is well, and info when that cannot be told yet
};

// The runs come in the order they started, and there is at least one.
PipelineStanding pipeline_standing(std::span<const Outline> runs, std::span<const Judgement> judgements,
                                   RunState latest_state);

// The position of the run that the latest is best compared with: the one before it if that had a trouble which is now
// gone, or else the last healthy one, or else the one before it. There are at least two.
std::size_t run_to_compare_with(std::span<const Outline> runs);

}  // namespace skewscope
