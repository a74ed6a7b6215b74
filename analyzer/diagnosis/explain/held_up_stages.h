// The pass that explains each held-up stage once.
#pragma once

#include <vector>

#include "analyzer/diagnosis/reporting.h"

namespace skewscope {

// Also marks the stages in the run, so that the other rules leave their symptoms alone.
std::vector<Finding> explain_held_up_stages(Run& run, const Thresholds& thresholds);

// The share of a stage attempt's finished tasks that the log shows.
double coverage_of(const StageAttempt& attempt);

}  // namespace skewscope
