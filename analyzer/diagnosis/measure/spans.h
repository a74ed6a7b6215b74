// When each stage attempt ran, on a clock that stays inside the run.
#pragma once

#include <span>
#include <vector>

#include "analyzer/model/application.h"

namespace skewscope {

// The times lie within the run, in this order.
struct AttemptSpan {
  double start_ms = 0;
  double first_launch_ms = 0;
  double last_launch_ms = 0;   // of a task's first try; the attempt's end while some have yet to start
  double ordinary_end_ms = 0;  // when it would have ended had no task taken longer than the median
  double end_ms = 0;
  double last_task_end_ms = 0;  // the tasks of a failed attempt can outlive it

  double shift_ms = 0;  // added to its logged times, where those lie outside the run
  double task_ms = 0;
  double longest_task_ms = 0;
  double unlaunched = 0;     // tasks that had not started by its end
  bool lacks_tasks = false;  // it completed, but the log does not show all its tasks

  double wall_ms() const { return end_ms - start_ms; }
};

// One for each of Application::stages. An attempt that was never submitted takes no time.
std::vector<AttemptSpan> measure_spans(const Application& app);

// Whether this row is a task's first try, which waited from the stage's submission.
inline bool is_first_try(const TaskTable& tasks, std::size_t row) {
  return tasks.get(TaskField::attempt, row) == 0 && tasks.get(TaskField::speculative, row) == 0;
}

// The durations of an attempt's tasks, in launch order.
std::vector<double> task_times_of(const StageAttempt& attempt);

}  // namespace skewscope
