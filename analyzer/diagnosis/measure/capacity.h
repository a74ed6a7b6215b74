// The task slots that the cluster had at each moment.
#pragma once

#include <map>
#include <vector>

#include "analyzer/diagnosis/measure/spans.h"
#include "analyzer/stats/step_curve.h"

namespace skewscope {

// What the stages of one resource profile can run on.
struct SlotPool {
  StepCurve slots;         // as limited by the CPUs and GPUs that a task asks for
  StepCurve core_slots;    // as limited by CPUs alone; more than `slots` where GPUs leave cores idle
  double task_cores = 1;   // spark.task.cpus
  std::int32_t owner = 0;  // the profile whose executors these are: one that only shapes tasks borrows the default's
};

class Capacity {
 public:
  Capacity(const Application& app, std::span<const AttemptSpan> spans);

  const SlotPool& pool_of(const StageAttempt& attempt) const;
  // Of all executors, each for the tasks of its own profile.
  const StepCurve& slots() const { return slots_; }
  // Each executor's cores, for as long as it lived.
  double held_core_ms() const { return held_core_ms_; }
  // Whether the log lacks an executor's arrival, so that its slots come from the settings or from its tasks.
  bool is_inferred() const { return is_inferred_; }

 private:
  std::map<std::int32_t, SlotPool> pools_;  // by resource profile
  StepCurve slots_;
  double held_core_ms_ = 0;
  bool is_inferred_ = false;
};

}  // namespace skewscope
