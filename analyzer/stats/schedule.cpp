#include "analyzer/stats/schedule.h"

#include <algorithm>
#include <functional>
#include <queue>

namespace skewscope {
namespace {

// When each slot is next free, as a heap with the earliest on top.
class SlotHeap {
 public:
  SlotHeap(double slots, std::size_t tasks)
      : free_ms_(static_cast<std::size_t>(std::max(1.0, std::min(slots, static_cast<double>(tasks))))) {}

  // Gives the time at which the last of the tasks ends.
  double run(std::span<const double> task_ms, double ready_ms) {
    double end_ms = ready_ms;
    for (const double ms : task_ms) {
      const double done_ms = std::max(free_ms_.front(), ready_ms) + ms;
      end_ms = std::max(end_ms, done_ms);
      replace_earliest(done_ms);
    }
    return end_ms;
  }

 private:
  // One sift, where pop_heap and push_heap would take two.
  void replace_earliest(double done_ms) {
    std::size_t at = 0;
    for (std::size_t child = 1; child < free_ms_.size(); child = (2 * at) + 1) {
      child += static_cast<std::size_t>(child + 1 < free_ms_.size() && free_ms_[child + 1] < free_ms_[child]);
      if (free_ms_[child] >= done_ms) break;
      free_ms_[at] = free_ms_[child];
      at = child;
    }
    free_ms_[at] = done_ms;
  }

  std::vector<double> free_ms_;
};

}  // namespace

double replay_tasks(std::span<const double> task_ms, double slots) {
  return SlotHeap(slots, task_ms.size()).run(task_ms, 0);
}

double replay_stages(std::span<const ScheduledStage> stages, double slots) {
  if (stages.empty()) return 0;
  std::size_t tasks = 0;
  for (const ScheduledStage& stage : stages) tasks += stage.task_ms.size();
  SlotHeap heap(slots, tasks);

  using Ends = std::pair<double, double>;  // observed, replayed
  std::priority_queue<Ends, std::vector<Ends>, std::greater<>> running;
  Ends last_awaited = {stages.front().submitted_ms, 0};
  double end_ms = 0;
  for (const ScheduledStage& stage : stages) {
    for (; !running.empty() && running.top().first <= stage.submitted_ms; running.pop())
      last_awaited = {running.top().first, std::max(last_awaited.second, running.top().second)};
    const double driver_ms = std::max(0.0, stage.submitted_ms - last_awaited.first);
    const double done_ms = heap.run(stage.task_ms, last_awaited.second + driver_ms + stage.extra_ms);
    running.emplace(stage.ended_ms, done_ms);
    end_ms = std::max(end_ms, done_ms);
  }
  return end_ms;
}

}  // namespace skewscope
