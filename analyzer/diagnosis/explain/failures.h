// What Spark's, YARN's and Kubernetes' error texts mean.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "analyzer/diagnosis/analysis.h"
#include "analyzer/diagnosis/measure/run.h"

namespace skewscope {

FailureSigns signs_in(const TaskFailure& failure);
bool is_memory_kill(std::string_view executor_loss_reason);
// The container, not the heap, was too small.
bool is_container_limit(std::string_view executor_loss_reason);
bool is_heap_error(std::string_view error);

// Scaling down or shutting down, which loses nothing.
bool is_planned_removal(std::string_view executor_loss_reason);
// Whether the executor was lost while the stage ran, or just after it failed.
bool was_lost_with(const Executor& executor, const RunStage& stage);
// Whether some of its tasks died with an executor, or had to be repeated for one.
bool is_hit_by_lost_executor(const Application& app, const RunStage& stage);
// By the user, by AQE or by the application's end.
bool is_cancellation(std::string_view job_error);

// A run failed if it says so, or if the last thing that it did failed.
RunOutcome outcome_of(const Application& app);

// The line of an error that says most: the innermost cause, or a Python traceback's last.
std::string root_error(std::string_view error);
std::string root_error(const TaskFailure& failure);

}  // namespace skewscope
