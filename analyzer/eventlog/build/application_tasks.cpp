// The ApplicationBuilder's handling of tasks: pairing starts with ends, and noticing what was lost.
#include <fmt/core.h>

#include <algorithm>

#include "analyzer/eventlog/build/application_builder.h"
#include "analyzer/model/text.h"

namespace skewscope {

bool ApplicationBuilder::on(event::TaskStart& task) {
  StageBuilder& builder = stage(task.stage);
  if (builder.status_of_ended(task.task_id)) return ended_without_start_.erase(task.task_id) > 0;
  const auto [entry, is_new] = running_.try_emplace(task.task_id);
  if (!is_new) return false;

  require_within(++task_count_, limits_.tasks, "tasks");
  see_time(task.launch_ms);
  builder.start_task();
  executors_.start_task(executors_.position_of(task.executor_id, task.host));
  texts_.charge(std::ssize(task.executor_id) + std::ssize(task.host));
  entry->second = std::move(task);
  return true;
}

bool ApplicationBuilder::on(event::TaskEnd& task) {
  StageBuilder& builder = stage(task.start.stage);
  const TaskStatus status = status_of(task.outcome);
  const std::int64_t task_id = task.start.task_id;
  const std::size_t executor = executors_.position_of(task.start.executor_id, task.start.host);

  // A second end for a task that succeeded: its output was lost with its executor.
  if (task.outcome.reason == "Resubmitted") {
    if (!resubmitted_.insert(task_id).second) return false;
    require_within(resubmitted_.size(), limits_.tasks, "tasks");
    builder.count_resubmission();
    executors_.end_task(executor, task, status, false);
    return true;
  }

  const auto started = running_.find(task_id);
  const bool was_running = started != running_.end() && started->second.stage == task.start.stage;
  if (was_running) {
    texts_.charge(-std::ssize(started->second.executor_id) - std::ssize(started->second.host));
    running_.erase(started);
  } else if (const auto earlier = builder.status_of_ended(task_id)) {
    // Before Spark 3.3 a task given up for lost could still succeed (SPARK-37300). Its row stays the first end's.
    if (*earlier == status || !resubmitted_.insert(task_id).second) return false;
    builder.count_end(task, status, false);
    return true;
  } else {
    // The end holds all that the start did, so nothing is lost.
    require_within(++task_count_, limits_.tasks, "tasks");
    ended_without_start_.insert(task_id);
    executors_.start_task(executor);
  }
  see_time(task.finish_ms);
  executors_.end_task(executor, task, status, true);
  record_end(task, builder, status, builder.count_end(task, status, was_running));
  return true;
}

TaskRow ApplicationBuilder::row_for(const event::TaskStart& task) {
  TaskRow row;
  row[TaskField::task_id] = task.task_id;
  row[TaskField::index] = task.index;
  row[TaskField::attempt] = task.attempt;
  row[TaskField::partition_id] = task.partition_id;
  row[TaskField::launch_ms] = task.launch_ms;
  row[TaskField::executor] = static_cast<std::int64_t>(executors_.position_of(task.executor_id, task.host));
  row[TaskField::locality] = task.locality;
  row[TaskField::speculative] = task.speculative ? 1 : 0;
  row[TaskField::failure] = -1;
  return row;
}

void ApplicationBuilder::record_end(event::TaskEnd& task, StageBuilder& builder, TaskStatus status, bool counted) {
  TaskRow row = row_for(task.start);
  row[TaskField::duration_ms] = std::max<std::int64_t>(task.finish_ms - task.start.launch_ms, 0);
  if (task.getting_result_ms > 0)
    row[TaskField::getting_result_ms] = std::max<std::int64_t>(task.finish_ms - task.getting_result_ms, 0);
  row[TaskField::status] = static_cast<std::int64_t>(status);
  row[TaskField::missing] = static_cast<std::int64_t>(all_logged_metrics & ~task.valid);
  row[TaskField::late] = counted ? 0 : 1;
  row.metrics = task.metrics;
  valid_metrics_ |= task.valid;
  seen_metrics_ |= task.valid | task.invalid;

  if (status != TaskStatus::success) {
    row[TaskField::failure] = failure_position(std::move(task.outcome));
    if (status == TaskStatus::killed && counted) {
      constexpr std::size_t max_reason_bytes = 2000;
      const TaskFailure& failure = facts_.failures[static_cast<std::size_t>(row[TaskField::failure])];
      ++builder.facts()
            .kill_reasons[failure.message.size() > max_reason_bytes ? first_line(failure.message, max_reason_bytes)
                                                                    : failure.message];
    }
  }
  builder.add_row(row);
  if (status == TaskStatus::success) texts_.charge(builder.add_sql_updates(task.sql_updates));
}

std::int64_t ApplicationBuilder::failure_position(TaskFailure&& failure) {
  const auto [entry, is_new] = failure_positions_.try_emplace(std::move(failure), std::ssize(facts_.failures));
  const TaskFailure& logged = entry->first;
  if (is_new)
    facts_.failures.push_back(
        {texts_.keep(logged.reason), texts_.keep(logged.class_name), texts_.keep(logged.message)});
  return entry->second;
}

void ApplicationBuilder::add_running_tasks() {
  std::vector<const event::TaskStart*> tasks;
  tasks.reserve(running_.size());
  for (const auto& [id, task] : running_) tasks.push_back(&task);
  std::ranges::sort(tasks, {}, &event::TaskStart::task_id);
  for (const event::TaskStart* task : tasks) {
    StageBuilder& builder = stage(task->stage);
    // A task whose end was dropped ran no longer than its stage.
    const std::int64_t until_ms = builder.facts().completed_ms.value_or(latest_ms_);
    TaskRow row = row_for(*task);
    if (task->launch_ms > 0) row[TaskField::duration_ms] = std::max<std::int64_t>(until_ms - task->launch_ms, 0);
    row[TaskField::status] = static_cast<std::int64_t>(TaskStatus::running);
    row[TaskField::missing] = static_cast<std::int64_t>(all_logged_metrics);
    builder.add_row(row);
  }
}

void ApplicationBuilder::note_losses() {
  note({DamageKind::dropped_event, std::ssize(ended_without_start_), "task starts"});
  for (const auto& [id, state] : jobs_) {
    if (!state.started) note({DamageKind::dropped_event, 1, fmt::format("the start of job {}", id)});
  }
  const MetricSet expected_metrics = seen_metrics_ != 0 ? seen_metrics_ : all_logged_metrics;
  for (auto& [key, builder] : stages_) {
    const StageAttempt& attempt = builder.facts();
    // A retry needs fewer successes than it has tasks when an earlier attempt's tasks finish late.
    if (attempt.status == StageStatus::complete && key.attempt_id == 0 && attempt.complete_tasks < attempt.num_tasks) {
      note({DamageKind::dropped_event, attempt.num_tasks - attempt.complete_tasks,
            fmt::format("task ends of stage {}", key.stage_id)});
    }
    for (std::size_t row = 0; row < attempt.tasks.size(); ++row) {
      const auto missing = static_cast<MetricSet>(attempt.tasks.get(TaskField::missing, row));
      if ((missing & expected_metrics) == 0 || attempt.tasks.status(row) != TaskStatus::success) continue;
      note({DamageKind::bad_metric, 1, fmt::format("task {}", attempt.tasks.get(TaskField::task_id, row))});
    }
  }
}

}  // namespace skewscope
