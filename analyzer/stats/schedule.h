// Replays tasks on a number of slots, as Spark's FIFO scheduler would run them.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace skewscope {

struct ScheduledStage {
  // As observed. A stage waits for all that had ended when it was submitted, and then for as long as the driver took.
  double submitted_ms = 0;
  double ended_ms = 0;
  std::vector<double> task_ms;  // in launch order
  double extra_ms = 0;          // further work that it must wait for
};

// How long the tasks take together.
double replay_tasks(std::span<const double> task_ms, double slots);

// From the first submission to the last task's end. The stages must be in order of submission.
double replay_stages(std::span<const ScheduledStage> stages, double slots);

}  // namespace skewscope
