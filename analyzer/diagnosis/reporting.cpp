#include "analyzer/diagnosis/reporting.h"

namespace skewscope {

Finding stage_finding(const RunStage& stage, std::string_view rule, NodeId node) {
  return finding_for({.stages = {{.stage = &stage, .node = node}}, .confidence = Confidence::high}, rule);
}

void report_stages(const Run& run, const RuleOptions& options, std::vector<StageLoss> losses,
                   const std::function<void(const RunStage&, Finding&)>& describe, std::vector<Finding>& findings) {
  for (const Diagnosis& diagnosis : sum_losses(run, options, std::move(losses))) {
    Finding& finding = findings.emplace_back(finding_for(diagnosis, options.rule()));
    describe(diagnosis.worst(), finding);
    if (diagnosis.stages.size() > 1) finding.evidence.push_back(other_stages_line(diagnosis));
  }
}

}  // namespace skewscope
