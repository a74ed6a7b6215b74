// The pass that explains each held-up stage once, and sums like causes over the stages.
#pragma once

#include <memory>
#include <vector>

#include "analyzer/diagnosis/explain/inquiry.h"
#include "analyzer/diagnosis/explain/skew_case.h"

namespace skewscope {

// A stage's tasks, and why a few held it up.
struct StageStudy {
  StageStudy(const Run& run, const RunStage& stage, const Thresholds& thresholds)
      : tasks(tasks_of(run, stage, thresholds)), holdup(find_holdup(tasks)) {}

  StageTasks tasks;
  std::optional<Holdup> holdup;
};

// Of a diagnosis's worst stage. The later members refer to the earlier ones.
struct HoldupFacts {
  std::unique_ptr<StageStudy> study;
  std::unique_ptr<Forecast> forecast;
  std::optional<SkewCase> skew;  // of data skew
};

struct HeldUpStages {
  std::vector<Found<HoldupFacts>> diagnoses;
  StageCauses causes;
  std::vector<StageStanding> standings;  // one for each of Run::stages
};

HeldUpStages explain_held_up_stages(const Run& run, const Thresholds& thresholds);

// The share of a stage attempt's finished tasks that the log shows.
double coverage_of(const StageAttempt& attempt);
// Below it a log is too thin for a firm verdict.
constexpr double full_enough_coverage = 0.9;

}  // namespace skewscope
