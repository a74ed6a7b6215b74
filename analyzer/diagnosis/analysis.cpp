#include "analyzer/diagnosis/analysis.h"

namespace skewscope {

Analysis analyze(const Application& app, const Thresholds& /*thresholds*/) {
  Analysis analysis;
  analysis.outcome = app.completed ? RunOutcome::succeeded : RunOutcome::incomplete;
  for (const StageAttempt& stage : app.stages) analysis.stages.push_back({.label = std::string(stage.name.view())});
  return analysis;
}

std::optional<Severity> worst_severity(const Analysis& analysis) {
  std::optional<Severity> worst;
  for (const Finding& finding : analysis.findings) worst = std::max(worst, std::optional(finding.severity));
  return worst;
}

}  // namespace skewscope
