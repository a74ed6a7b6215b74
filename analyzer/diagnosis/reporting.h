// For rules that explain and word in one step.
#pragma once

#include <functional>

#include "analyzer/diagnosis/explain/inquiry.h"
#include "analyzer/diagnosis/word/findings.h"

namespace skewscope {

Finding stage_finding(const RunStage& stage, std::string_view rule, NodeId node = no_node);

void report_stages(const Run& run, const RuleOptions& options, std::vector<StageLoss> losses,
                   const std::function<void(const RunStage&, Finding&)>& describe, std::vector<Finding>& findings);

template <auto Check>
void in_one_step(const Inquiry& inquiry, std::vector<Finding>& findings) {
  Check(inquiry.run, inquiry.options, findings);
}

}  // namespace skewscope
