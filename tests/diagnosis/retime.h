// Moves a stage's tasks in time.
#pragma once

#include <functional>

#include "analyzer/model/stage.h"

namespace skewscope::test {

inline void retime_tasks(StageAttempt& stage, const std::function<std::int64_t(std::int64_t)>& to) {
  TaskTable& tasks = stage.tasks;
  if (tasks.size() == 0) return;
  Column launches;
  Column durations;
  for (std::size_t row = 0; row < tasks.size(); ++row) {
    launches.push_back(to(tasks.get(TaskField::launch_ms, row)));
    durations.push_back(to(tasks.end_ms(row)) - launches[row]);
  }
  tasks.columns[static_cast<std::size_t>(TaskField::launch_ms)] = launches;
  tasks.columns[static_cast<std::size_t>(TaskField::duration_ms)] = durations;
}

}  // namespace skewscope::test
