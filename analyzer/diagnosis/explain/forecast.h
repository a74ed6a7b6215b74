// Predicts how much sooner a query would end if one stage's tasks were different, by replaying the query.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/diagnosis/explain/holdup.h"
#include "analyzer/stats/schedule.h"

namespace skewscope {

struct Rewrite {
  std::vector<double> task_ms;        // in place of the stage's partitions
  double extra_ms = 0;                // new work before or after it, such as a broadcast or another shuffle
  const RunStage* dropped = nullptr;  // a map stage that no longer runs
};

class Forecast {
 public:
  explicit Forecast(const StageTasks& tasks);

  double gain_ms(const Rewrite& rewrite) const;
  // Nothing for a stage that did not finish, since its full time is unknown.
  std::optional<std::int64_t> saving_ms(const Rewrite& rewrite) const;

 private:
  double replay(const Rewrite& rewrite) const;

  const StageTasks* tasks_;
  std::vector<const StageAttempt*> attempts_;  // those around the stage in its query or job, in order of submission
  double as_run_ms_ = 0;
};

}  // namespace skewscope
