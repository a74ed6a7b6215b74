// Executors that went, or that Spark stopped using, for a reason other than memory or skew.
#pragma once

#include "analyzer/diagnosis/explain/failures.h"

namespace skewscope {

struct ExecutorLosses {
  std::vector<LostExecutor> lost;  // the most telling first
  Waste redone;
  bool failed_stage = false;
  std::vector<std::string> excluded_executors;
  std::vector<std::string> excluded_nodes;
};

std::vector<Found<ExecutorLosses>> explain_lost_executors(const Inquiry& inquiry);

}  // namespace skewscope
