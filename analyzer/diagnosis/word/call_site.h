// Where in the user's code a finding comes from.
#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnosis/finding.h"
#include "analyzer/diagnosis/measure/run.h"

namespace skewscope {

// "job.py:6"; empty when the log names none of the user's code.
std::string call_site_of(const RunStage& stage);

// For ranked findings without a call site: their query's, or else its description. The first warning that has
// neither says how to get one.
void trace_to_code(const Run& run, std::vector<Finding>& findings);

}  // namespace skewscope
