// Each failed or repeated task is blamed on one cause, so that the rules about them never tell one story twice.
#pragma once

#include <vector>

#include "analyzer/diagnosis/explain/inquiry.h"
#include "analyzer/diagnosis/explain/outcome.h"
#include "analyzer/diagnosis/measure/error_text.h"

namespace skewscope {

enum class Blame : std::uint8_t {
  error,  // the task's own
  memory,
  executor,
  skew,
  results,   // they were too large for the driver
  shutdown,  // the run was being stopped
};

constexpr std::size_t blame_count = static_cast<std::size_t>(Blame::shutdown) + 1;

struct Waste {
  double tasks = 0;
  double ms = 0;

  Waste& operator+=(const Waste& other) {
    tasks += other.tasks;
    ms += other.ms;
    return *this;
  }
};

// One that did not simply retire.
struct LostExecutor {
  const Executor* executor = nullptr;
  std::string_view reason;
  ExecutorExit exit;
  double gone_ms = 0;
  Blame blame = Blame::executor;
  double running_tasks = 0;
  bool took_output = false;  // shuffle files that were still needed

  bool took_work() const { return running_tasks > 0 || took_output; }
};

// What went wrong in one stage.
struct Setback {
  const RunStage* stage = nullptr;
  std::array<Waste, blame_count> waste{};
  std::optional<Blame> failed_of;  // when it failed for good
  bool is_fatal = false;           // and the run with it

  const Waste& waste_of(Blame blame) const { return waste.at(static_cast<std::size_t>(blame)); }
  // Of the clock: its whole time if it failed of that, and otherwise its slots' share.
  double lost_ms(Blame blame) const;
};

struct Setbacks {
  Ending ending;
  std::vector<Setback> stages;
  std::vector<LostExecutor> executors;  // in the order that they went

  // The stages that lost something to one cause: any that failed of it first, then by their loss.
  Diagnosis blamed_on(const Run& run, Blame blame) const;
  Waste waste_of(Blame blame) const;
};

// Its cost is that of the stages with failures.
Setbacks setbacks_of(const Run& run, const StageCauses& causes);

struct LeadingError {
  const TaskFailure* failure = nullptr;  // null when no task failed
  double tasks = 0;                      // that failed with its like
};

// The error that aborted the stage, or else its commonest. Fetch failures follow from something else, so they come
// last.
LeadingError leading_error(const Run& run, const RunStage& stage);

// Calls visit(tasks, row, position in Application::failures).
template <class Visit>
void for_each_try(const RunStage& stage, TaskStatus status, const Visit& visit) {
  for (const StageAttempt& attempt : stage.attempts) {
    if (attempt.failed_tasks + attempt.killed_tasks == 0) continue;
    for (std::size_t row = 0; row < attempt.tasks.size(); ++row) {
      const std::int64_t failure = attempt.tasks.get(TaskField::failure, row);
      if (failure >= 0 && attempt.tasks.status(row) == status) visit(attempt.tasks, row, failure);
    }
  }
}

inline const TaskFailure& failure_at(const Run& run, std::int64_t position) {
  return run.app().failures[static_cast<std::size_t>(position)];
}

// Whether the executor was lost while the stage ran, or just after it failed.
bool was_lost_with(const Executor& executor, const RunStage& stage);

}  // namespace skewscope
