// Every try at each partition that failed or was killed, across all attempts of a stage, and the errors.
#include <map>

#include "analyzer/model/text.h"
#include "analyzer/report/views/stage_view.h"

namespace skewscope {
namespace {

constexpr std::size_t max_grid_partitions = 20;
constexpr std::size_t max_grid_tries = 24;
constexpr std::size_t max_grid_errors = 10;
constexpr std::size_t max_error_line_bytes = 200;
constexpr std::size_t max_error_bytes = 4000;

struct TaskTry {
  const StageAttempt* stage;
  std::uint32_t row;

  std::int64_t end_ms() const { return stage->tasks.end_ms(row); }
  bool operator==(const TaskTry&) const = default;
};

struct TriedPartition {
  std::int64_t partition = 0;
  std::int64_t own_failures = 0;
  std::int64_t setbacks = 0;
  std::vector<TaskTry> tries;
};

struct ErrorGroup {
  const TaskFailure* failure = nullptr;
  std::int64_t count = 0;
};

// A fetch failure follows from a death elsewhere, and a kill is the scheduler's doing.
bool is_own_failure(const TaskFailure& failure, TaskStatus status) {
  return status == TaskStatus::failed && failure.reason != "FetchFailed" && failure.reason != "Resubmitted";
}

template <class Visit>
void for_each_try(std::span<const StageAttempt> attempts, const Visit& visit) {
  for (const StageAttempt& stage : attempts) {
    for (std::uint32_t row = 0; row < stage.tasks.size(); ++row) visit(TaskTry{&stage, row}, stage.tasks);
  }
}

struct TroubledTries {
  std::map<std::int64_t, TriedPartition> partitions;
  std::map<const TaskFailure*, std::int64_t> errors;
  std::optional<TaskTry> first_failure;
};

TroubledTries find_setbacks(const ViewedRun& run, std::span<const StageAttempt> attempts) {
  TroubledTries found;
  for_each_try(attempts, [&](TaskTry attempt, const TaskTable& tasks) {
    const TaskFailure* failure = run.failure_of(tasks, attempt.row);
    if (failure == nullptr) return;
    ++found.errors[failure];
    TriedPartition& tried = found.partitions[tasks.partition(attempt.row)];
    tried.partition = tasks.partition(attempt.row);
    ++tried.setbacks;
    if (!is_own_failure(*failure, tasks.status(attempt.row))) return;
    ++tried.own_failures;
    if (!found.first_failure || attempt.end_ms() < found.first_failure->end_ms()) found.first_failure = attempt;
  });
  return found;
}

std::vector<TriedPartition> worst_partitions(const TroubledTries& setbacks, std::span<const StageAttempt> attempts) {
  std::vector<TriedPartition> worst;
  worst.reserve(setbacks.partitions.size());
  for (const auto& [partition, tried] : setbacks.partitions) worst.push_back(tried);
  keep_first(worst, max_grid_partitions, [](const TriedPartition& left, const TriedPartition& right) {
    return std::tie(right.own_failures, right.setbacks, left.partition) <
           std::tie(left.own_failures, left.setbacks, right.partition);
  });
  if (worst.empty()) return worst;
  for_each_try(attempts, [&](TaskTry attempt, const TaskTable& tasks) {
    const auto tried = std::ranges::find(worst, tasks.partition(attempt.row), &TriedPartition::partition);
    if (tried != worst.end() && tried->tries.size() < max_grid_tries) tried->tries.push_back(attempt);
  });
  return worst;
}

void write_try(JsonWriter& json, const ViewedRun& run, TaskTry attempt, const TroubledTries& setbacks) {
  const TaskTable& tasks = attempt.stage->tasks;
  json.field("stageAttemptId", attempt.stage->key.attempt_id);
  json.field("taskId", tasks.get(TaskField::task_id, attempt.row));
  json.field("status", run.status_of(tasks, attempt.row));
  json.field("executorId", run.executor_of(tasks, attempt.row).id);
  json.field("durationMs", tasks.get(TaskField::duration_ms, attempt.row));
  if (const TaskFailure* failure = run.failure_of(tasks, attempt.row)) {
    json.field("reason", failure->reason);
    json.field("error", first_line(failure->message, max_error_line_bytes));
    json.field("own", is_own_failure(*failure, tasks.status(attempt.row)));
    json.field("first", attempt == setbacks.first_failure);
  }
}

// Messages name tasks and addresses, so errors are grouped by their class where they have one. Exceptions come first.
void write_error_groups(JsonWriter& json, const TroubledTries& setbacks) {
  std::map<std::pair<std::string, std::string>, ErrorGroup> by_line;
  for (const auto& [failure, count] : setbacks.errors) {
    const std::string& kind = failure->class_name.empty() ? failure->message : failure->class_name;
    const auto key = std::pair(failure->reason, first_line(kind, max_error_line_bytes));
    by_line.try_emplace(key, failure).first->second.count += count;
  }
  std::vector<ErrorGroup> groups;
  groups.reserve(by_line.size());
  for (const auto& [line, group] : by_line) groups.push_back(group);
  keep_first(groups, max_grid_errors, [](const ErrorGroup& left, const ErrorGroup& right) {
    const auto rank = [](const ErrorGroup& group) {
      return std::tuple(group.failure->reason == "ExceptionFailure", group.failure->reason == "ExecutorLostFailure",
                        group.count);
    };
    return rank(left) > rank(right);
  });
  json.objects("errors", groups, [&](const ErrorGroup& group) {
    json.field("reason", group.failure->reason);
    json.field("count", group.count);
    json.field("message", excerpt_of(group.failure->message, max_error_bytes));
  });
}

}  // namespace

void write_attempt_grid(JsonWriter& json, const ViewedStage& viewed) {
  const std::span<const StageAttempt> attempts = viewed.run.app.attempts_of(viewed.stage.key.stage_id);
  const TroubledTries setbacks = find_setbacks(viewed.run, attempts);
  json.object("retries", [&] {
    json.field("total", setbacks.partitions.size());
    json.objects("partitions", worst_partitions(setbacks, attempts), [&](const TriedPartition& tried) {
      json.field("partition", tried.partition);
      json.objects("tries", tried.tries, [&](TaskTry attempt) { write_try(json, viewed.run, attempt, setbacks); });
    });
    write_error_groups(json, setbacks);
  });
}

}  // namespace skewscope
