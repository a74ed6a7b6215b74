#include "analyzer/stats/schedule.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <queue>

namespace skewscope {
namespace {

// When each slot is next free, as a tournament that the earliest wins. Unlike a heap's, the path of an update is
// known before any comparison, so its steps overlap and none is a branch.
class SlotTournament {
 public:
  SlotTournament(double slots, std::size_t tasks)
      : free_ms_(static_cast<std::size_t>(std::max(1.0, std::min(slots, static_cast<double>(tasks))))),
        leaves_(std::bit_ceil(free_ms_.size())),
        winners_(2 * leaves_, UINT64_MAX) {
    for (std::size_t slot = 0; slot < free_ms_.size(); ++slot) winners_[leaves_ + slot] = slot;
    for (std::size_t at = leaves_ - 1; at > 0; --at) winners_[at] = std::min(winners_[2 * at], winners_[(2 * at) + 1]);
  }

  // Gives the time at which the last of the tasks ends.
  double run(std::span<const double> task_ms, double ready_ms) {
    const std::uint64_t slot_bits = leaves_ - 1;
    double end_ms = ready_ms;
    std::uint64_t winner = winners_[1];
    for (const double ms : task_ms) {
      const std::size_t slot = winner & slot_bits;
      const double done_ms = free_ms_[slot] = std::max(free_ms_[slot], ready_ms) + ms;
      end_ms = std::max(end_ms, done_ms);
      // Times are not negative, so their bits sort as they do. The lowest give way to the slot's number.
      winner = (std::bit_cast<std::uint64_t>(done_ms) & (UINT64_MAX >> 1) & ~slot_bits) | slot;
      for (std::size_t at = leaves_ + slot; at > 1; at /= 2) {
        winners_[at] = winner;
        winner = std::min(winner, winners_[at ^ 1]);
      }
    }
    winners_[1] = winner;
    return end_ms;
  }

 private:
  std::vector<double> free_ms_;
  std::size_t leaves_;
  std::vector<std::uint64_t> winners_;  // the children of n are 2n and 2n + 1
};

}  // namespace

double replay_tasks(std::span<const double> task_ms, double slots) {
  return SlotTournament(slots, task_ms.size()).run(task_ms, 0);
}

double replay_stages(std::span<const ScheduledStage> stages, double slots) {
  if (stages.empty()) return 0;
  std::size_t tasks = 0;
  for (const ScheduledStage& stage : stages) tasks += stage.task_ms.size();
  SlotTournament free_slots(slots, tasks);

  using Ends = std::pair<double, double>;  // observed, replayed
  std::priority_queue<Ends, std::vector<Ends>, std::greater<>> running;
  Ends last_awaited = {stages.front().submitted_ms, 0};
  double end_ms = 0;
  for (const ScheduledStage& stage : stages) {
    for (; !running.empty() && running.top().first <= stage.submitted_ms; running.pop())
      last_awaited = {running.top().first, std::max(last_awaited.second, running.top().second)};
    const double driver_ms = std::max(0.0, stage.submitted_ms - last_awaited.first);
    const double done_ms = free_slots.run(stage.task_ms, last_awaited.second + driver_ms + stage.extra_ms);
    running.emplace(stage.ended_ms, done_ms);
    end_ms = std::max(end_ms, done_ms);
  }
  return end_ms;
}

}  // namespace skewscope
