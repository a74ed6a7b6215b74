// What the report says of every stage attempt, whether or not it has a finding.
#pragma once

#include <vector>

#include "analyzer/diagnosis/analysis.h"
#include "analyzer/diagnosis/run.h"

namespace skewscope {

// One for each of Application::stages.
std::vector<StageProfile> profile_stages(const Run& run);

SkewBand band_of(double duration_ratio);

}  // namespace skewscope
