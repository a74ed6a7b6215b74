#include "analyzer/stats/schedule.h"

#include <algorithm>
#include <bit>
#include <cmath>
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

// For slots that come and go. A task starts once fewer are running than there are slots, and is never interrupted.
class ChangingSlots {
 public:
  // The steps count from `origin_ms`.
  double run(std::span<const double> task_ms, const Slots& slots, double origin_ms, double ready_ms) {
    if (task_ms.empty()) return ready_ms;
    // Stages that came earlier launch all their tasks first.
    double now_ms = std::max(ready_ms, last_launch_ms_);
    double end_ms = ready_ms;
    auto step = slots.steps.begin();
    for (const double ms : task_ms) {
      while (true) {
        while (step != slots.steps.end() && origin_ms + step->until_ms <= now_ms) ++step;
        while (!ends_ms_.empty() && ends_ms_.top() <= now_ms) ends_ms_.pop();
        const bool is_past = step == slots.steps.end();
        if (static_cast<double>(ends_ms_.size()) < (is_past ? std::max(1.0, slots.usual) : step->count)) break;
        now_ms =
            std::min(is_past ? HUGE_VAL : origin_ms + step->until_ms, ends_ms_.empty() ? HUGE_VAL : ends_ms_.top());
      }
      ends_ms_.push(now_ms + ms);
      end_ms = std::max(end_ms, now_ms + ms);
    }
    last_launch_ms_ = now_ms;
    return end_ms;
  }

 private:
  std::priority_queue<double, std::vector<double>, std::greater<>> ends_ms_;
  double last_launch_ms_ = 0;
};

// `run` gives a stage's end, from the time of its submission in the replay.
template <class RunTasks>
double replay_in_order(std::span<const ScheduledStage> stages, RunTasks run) {
  using Ends = std::pair<double, double>;  // observed, replayed
  std::priority_queue<Ends, std::vector<Ends>, std::greater<>> running;
  Ends last_awaited = {stages.front().submitted_ms, 0};
  double end_ms = 0;
  for (const ScheduledStage& stage : stages) {
    for (; !running.empty() && running.top().first <= stage.submitted_ms; running.pop())
      last_awaited = {running.top().first, std::max(last_awaited.second, running.top().second)};
    const double driver_ms = std::max(0.0, stage.submitted_ms - last_awaited.first);
    const double done_ms = run(stage, last_awaited.second + driver_ms);
    running.emplace(stage.ended_ms, done_ms);
    end_ms = std::max(end_ms, done_ms);
  }
  return end_ms;
}

double scaled_count(double count, double factor) { return count > 0 ? std::max(1.0, std::round(count * factor)) : 0; }

}  // namespace

Slots Slots::scaled(double factor) const {
  Slots result{scaled_count(usual, factor), steps};
  for (Step& step : result.steps) step.count = scaled_count(step.count, factor);
  return result;
}

double replay_tasks(std::span<const double> task_ms, const Slots& slots) {
  if (slots.steps.empty()) return SlotTournament(slots.usual, task_ms.size()).run(task_ms, 0);
  return ChangingSlots().run(task_ms, slots, 0, 0);
}

double replay_stages(std::span<const ScheduledStage> stages, double scale) {
  if (stages.empty()) return 0;
  const double usual = stages.front().slots.usual;
  const auto is_steady = [&](const ScheduledStage& stage) {
    return stage.slots.steps.empty() && stage.slots.usual == usual;
  };
  if (std::ranges::all_of(stages, is_steady)) {
    std::size_t tasks = 0;
    for (const ScheduledStage& stage : stages) tasks += stage.task_ms.size();
    SlotTournament slots(scaled_count(usual, scale), tasks);
    return replay_in_order(stages, [&](const ScheduledStage& stage, double submitted_ms) {
      return slots.run(stage.task_ms, submitted_ms + stage.extra_ms);
    });
  }
  // Each stage takes its slots along, since a cluster that scales follows the work and not the clock.
  ChangingSlots slots;
  return replay_in_order(stages, [&](const ScheduledStage& stage, double submitted_ms) {
    return slots.run(stage.task_ms, stage.slots.scaled(scale), submitted_ms, submitted_ms + stage.extra_ms);
  });
}

}  // namespace skewscope
