// Stages that waited: for executors, or beside idle cores. And cores that nothing waited for.
#pragma once

#include "analyzer/diagnosis/explain/inquiry.h"

namespace skewscope {

struct ExecutorWait {
  enum class When : std::uint8_t { at_start, midway, never_came };

  // Of the stage that waited longest, which may have run no task.
  std::int32_t stage_id = 0;
  When when = When::at_start;
  double executors = 0;                 // that it had in the end
  const Executor* last_gone = nullptr;  // the last to be removed before it got them
  bool was_released = false;            // that one, by Spark itself and for being idle

  // Over all stages.
  double stages = 0;
  double without_any_ms = 0;
  double with_few_ms = 0;  // lost while tasks queued for at most half the slots that they later ran on
};

struct QueuedTasks {
  enum class Reason : std::uint8_t { locality, gpu_share, unknown };

  Reason reason = Reason::unknown;
  double executors = 0;
  double used_executors = 0;
  double busiest_tasks = 0;  // on one executor
  double local_tasks = 0;    // that ran where their data is
  double slots = 0;
  double core_slots = 0;  // that the cores alone would allow
};

struct IdleCores {
  double used_share = 0;
  double slots = 0;
};

std::vector<Found<ExecutorWait>> explain_executor_wait(const Inquiry& inquiry);
std::vector<Found<QueuedTasks>> explain_queued_tasks(const Inquiry& inquiry);
std::optional<IdleCores> explain_idle_cores(const Inquiry& inquiry);

}  // namespace skewscope
