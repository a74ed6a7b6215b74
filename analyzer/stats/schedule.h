// Replays tasks on the slots that there were, as Spark's FIFO scheduler would run them.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace skewscope {

// The slots that a stage could use, by the time since its submission.
struct Slots {
  struct Step {
    double until_ms = 0;
    double count = 0;
  };

  double usual = 1;         // at least one. It holds after the last step, where a slower replay goes on
  std::vector<Step> steps;  // none when the number never changed

  // On a cluster so many times as large at every moment.
  Slots scaled(double factor) const;
};

struct ScheduledStage {
  // As observed. A stage waits for all that had ended when it was submitted, and then for as long as the driver took.
  double submitted_ms = 0;
  double ended_ms = 0;
  std::vector<double> task_ms;  // in launch order
  Slots slots;                  // which it shares with the other stages of the replay
  double extra_ms = 0;          // further work that it must wait for
};

// How long the tasks take together.
double replay_tasks(std::span<const double> task_ms, const Slots& slots);
inline double replay_tasks(std::span<const double> task_ms, double slots) {
  return replay_tasks(task_ms, Slots{.usual = slots});
}

// From the first submission to the last task's end, on `scale` times the stages' slots. The stages must be in order of
// submission.
double replay_stages(std::span<const ScheduledStage> stages, double scale = 1);

}  // namespace skewscope
