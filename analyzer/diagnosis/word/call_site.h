// Where in the user's code a stage comes from.
#pragma once

#include <string>

#include "analyzer/diagnosis/measure/run.h"

namespace skewscope {

// Empty when the log names none of the user's code.
std::string call_site_of(const RunStage& stage);

}  // namespace skewscope
