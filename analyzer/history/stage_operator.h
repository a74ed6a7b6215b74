// For findings that no rule made: says where in the job they are.
#pragma once

#include "analyzer/diagnosis/finding.h"
#include "analyzer/model/application.h"

namespace skewscope {

// Sets the stage and, where the plan shows them, the query, node, operator and keys.
void place_on_stage(Finding& finding, const Application& app, const StageAttempt& stage);

}  // namespace skewscope
