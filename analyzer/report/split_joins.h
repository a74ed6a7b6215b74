// The joins whose skewed partitions AQE split, which a report names even when nothing is wrong.
#pragma once

#include "analyzer/diagnosis/analysis.h"

namespace skewscope {

struct SplitJoins {
  std::vector<const StageAttempt*> stages;  // one attempt of each, the most splits first
  std::string sentence;                     // empty when there is none
};

SplitJoins split_joins_of(const Application& app, const Analysis& analysis);

}  // namespace skewscope
