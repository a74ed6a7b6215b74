// The line under an operator's name in the plan graph.
#pragma once

#include <string>

#include "analyzer/diagnosis/plan/plan_index.h"

namespace skewscope {

// Its tables, keys or partitioning, such as "left join on customer_id", or else its arguments without their ids.
std::string caption_of(const PlanIndex& plan, NodeId id);

}  // namespace skewscope
