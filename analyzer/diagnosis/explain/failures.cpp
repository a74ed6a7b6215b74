#include "analyzer/diagnosis/explain/failures.h"

#include <algorithm>
#include <ranges>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// Reasons stand at the start of an error; what follows can be megabytes of stack.
bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases) {
  constexpr std::size_t head_bytes = 2000;
  const std::string head = lower_case(text.substr(0, head_bytes));
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return contains(head, lower_case(phrase)); });
}

bool has_exit_code(std::string_view reason, std::string_view code) {
  constexpr std::array leads = {"code ", "code: ", "code is ", "status: "};
  return std::ranges::any_of(leads, [&](std::string_view lead) {
    const std::size_t at = reason.find(std::string(lead).append(code));
    const std::size_t end = at + lead.size() + code.size();
    return at != std::string_view::npos && (end == reason.size() || reason[end] < '0' || reason[end] > '9');
  });
}

bool names_memory(std::string_view executor_loss_reason) {
  return mentions(executor_loss_reason, {"memory limit", "OOMKilled", "physical memory", "OutOfMemory"}) ||
         has_exit_code(executor_loss_reason, "52") || has_exit_code(executor_loss_reason, "-104");
}

MemoryDeath memory_death_of(const TaskFailure& failure) {
  if (failure.reason == "ExecutorLostFailure")
    return is_memory_kill(failure.message) ? MemoryDeath::executor : MemoryDeath::none;
  if (failure.reason != "ExceptionFailure") return MemoryDeath::none;
  if (is_heap_error(failure.class_name) || is_heap_error(failure.message)) return MemoryDeath::task;
  // The kernel kills a Python worker that outgrows the container, and Spark sees only that it vanished.
  return mentions(failure.message, {"Python worker exited unexpectedly"}) ? MemoryDeath::executor : MemoryDeath::none;
}

}  // namespace

FailureSigns signs_in(const TaskFailure& failure) { return {memory_death_of(failure), names_memory(failure.message)}; }

bool is_heap_error(std::string_view error) {
  constexpr std::array signs = {"OutOfMemory",   "UNABLE_TO_ACQUIRE_MEMORY", "Cannot grow BufferHolder",
                                "\nMemoryError", "ArrowMemoryError",         "Photon ran out of memory"};
  return std::ranges::any_of(signs, [&](std::string_view sign) { return contains(error, sign); });
}

bool is_container_limit(std::string_view executor_loss_reason) {
  // 137 is SIGKILL, as from the kernel's OOM killer; -104 is YARN's own code for the limit.
  return mentions(executor_loss_reason, {"memory limit", "OOMKilled", "physical memory"}) ||
         has_exit_code(executor_loss_reason, "137") || has_exit_code(executor_loss_reason, "-104");
}

bool is_memory_kill(std::string_view executor_loss_reason) {
  // 52 is Spark's exit on a heap error. On YARN the JVM is told to kill itself then, which gives 143.
  return !mentions(executor_loss_reason, {"preempt", "decommission", "unrelated to the running tasks"}) &&
         (is_container_limit(executor_loss_reason) || is_heap_error(executor_loss_reason) ||
          has_exit_code(executor_loss_reason, "52") || has_exit_code(executor_loss_reason, "143"));
}

bool is_planned_removal(std::string_view executor_loss_reason) {
  return mentions(executor_loss_reason,
                  {"killed by driver", "idle", "explicit termination request", "decommission", "driver commanded",
                   "driver requested", "cluster termination", "scale down", "deleted by a user or the framework"});
}

bool was_lost_with(const Executor& executor, const RunStage& stage) {
  // The cluster manager takes a while to report a dead container.
  constexpr double report_delay_ms = 30'000;
  return executor.removed_ms && real(*executor.removed_ms) >= stage.start_ms &&
         real(*executor.removed_ms) <= stage.end_ms + report_delay_ms && !is_planned_removal(executor.remove_reason);
}

bool is_hit_by_lost_executor(const Application& app, const RunStage& stage) {
  if (stage.attempts.size() > 1 || stage.main->resubmitted_tasks > 0) return true;
  if (stage.main->failed_tasks == 0) return false;
  return std::ranges::any_of(stage.main->tasks.column(TaskField::failure).values(), [&](std::int64_t failure) {
    return failure >= 0 && app.failures[static_cast<std::size_t>(failure)].reason == "ExecutorLostFailure";
  });
}

RunOutcome outcome_of(const Application& app) {
  if (app.exit_code.value_or(0) != 0) return RunOutcome::failed;
  // By time; at the same moment a failure wins. A job that was cut off by the application's end counts as one.
  std::pair<std::int64_t, bool> last_end;
  for (const Job& job : app.jobs) {
    const bool was_cancelled = is_cancellation(job.error) && !contains(job.error, "SparkContext was shut down");
    if (job.completed_ms && !was_cancelled)
      last_end = std::max(last_end, {*job.completed_ms, job.status == JobStatus::failed});
  }
  for (const Query& query : app.queries) {
    if (query.end_ms && !query.error.empty() && !is_cancellation(query.error))
      last_end = std::max(last_end, {*query.end_ms, true});
  }
  const bool went_on = std::ranges::any_of(app.jobs, [&](const Job& job) { return job.submitted_ms > last_end.first; });
  if (last_end.second && !went_on) return RunOutcome::failed;
  return app.completed ? RunOutcome::succeeded : RunOutcome::incomplete;
}

bool is_cancellation(std::string_view job_error) {
  const std::string line = first_line(job_error, 200);
  return !contains(line, "stage failure") && mentions(line, {"cancel"});
}

std::string root_error(std::string_view error) {
  constexpr std::size_t max_bytes = 300;
  std::string_view root = error;
  bool in_traceback = false;
  for (const auto piece : std::views::split(error, '\n')) {
    const std::string_view line(piece.begin(), piece.end());
    if (in_traceback && !line.empty() && !line.starts_with(' ') && !line.starts_with('\t'))
      return first_line(line, max_bytes);
    in_traceback |= contains(line, "Traceback (most recent call last)");
    constexpr std::string_view cause = "Caused by: ";
    if (line.starts_with(cause)) root = line.substr(cause.size());
  }
  // "Job aborted due to stage failure: ... most recent failure: Lost task 0.3 in stage 5.0 (TID 19) (host): ERROR"
  if (const std::size_t lost = root.substr(0, root.find('\n')).find("Lost task "); lost != std::string_view::npos) {
    if (const std::size_t end = root.find("): ", lost); end != std::string_view::npos) root.remove_prefix(end + 3);
  }
  return first_line(root, max_bytes);
}

std::string root_error(const TaskFailure& failure) {
  const std::string root = root_error(failure.message);
  if (root.empty()) return failure.class_name.empty() ? failure.reason : failure.class_name;
  const bool lacks_class = !failure.class_name.empty() && !contains(root, "Exception") && !contains(root, "Error");
  return lacks_class ? failure.class_name + ": " + root : root;
}

}  // namespace skewscope
