#include "analyzer/diagnosis/analysis.h"

namespace skewscope {

Analysis analyze(const Application& app, const Thresholds& /*thresholds*/) {
  Analysis analysis;
  analysis.outcome = app.completed ? RunOutcome::succeeded : RunOutcome::incomplete;
  for (const StageAttempt& stage : app.stages) analysis.stages.push_back({.label = std::string(stage.name.view())});
  return analysis;
}

}  // namespace skewscope
