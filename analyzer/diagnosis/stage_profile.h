// What the report says of every stage attempt, whether or not it has a finding.
#pragma once

#include <vector>

#include "analyzer/diagnosis/analysis.h"
#include "analyzer/diagnosis/explain/held_up_stages.h"

namespace skewscope {

// One for each of Application::stages.
std::vector<StageProfile> profile_stages(const Run& run, const HeldUpStages& held_up,
                                         const std::vector<Finding>& findings);

SkewBand band_of(double duration_ratio);
// The band that people are shown. A ratio alone makes a stage no more than uneven: it takes a warning to go further.
SkewBand judged_band(const Analysis& analysis, const StageProfile& profile);

}  // namespace skewscope
