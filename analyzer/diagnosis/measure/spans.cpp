#include "analyzer/diagnosis/measure/spans.h"

#include <algorithm>
#include <cmath>

#include "analyzer/model/parallel.h"
#include "analyzer/stats/estimates.h"

namespace skewscope {
namespace {

// An attempt without an end is unfinished, unless its job succeeded and so the event was only dropped.
double end_without_event(const Application& app, const StageAttempt& attempt, double last_task_end_ms) {
  const Job* job = attempt.job_ids.empty() ? nullptr : app.find_job(attempt.job_ids.front());
  const bool is_done = job != nullptr && job->status == JobStatus::succeeded && attempt.active_tasks == 0;
  return is_done || !attempt.submitted_ms ? last_task_end_ms : real(app.end_ms);
}

// In the log's own times. Nothing but zeros for an attempt that never ran.
AttemptSpan logged_span(const Application& app, const StageAttempt& attempt) {
  const TaskTable& tasks = attempt.tasks;
  if (!attempt.submitted_ms && tasks.size() == 0) return {};
  AttemptSpan span{.first_launch_ms = HUGE_VAL};
  std::vector<double> durations(tasks.size());
  for (std::size_t row = 0; row < tasks.size(); ++row) durations[row] = real(tasks.get(TaskField::duration_ms, row));
  const double typical_ms = typical_of(std::move(durations));
  double first_tries = 0;
  for (std::size_t row = 0; row < tasks.size(); ++row) {
    const double launch_ms = real(tasks.get(TaskField::launch_ms, row));
    const double ms = real(tasks.get(TaskField::duration_ms, row));
    span.task_ms += ms;
    span.longest_task_ms = std::max(span.longest_task_ms, ms);
    if (launch_ms > 0) span.first_launch_ms = std::min(span.first_launch_ms, launch_ms);
    span.last_task_end_ms = std::max(span.last_task_end_ms, launch_ms + ms);
    if (!is_first_try(tasks, row)) continue;
    ++first_tries;
    span.last_launch_ms = std::max(span.last_launch_ms, launch_ms);
    span.ordinary_end_ms = std::max(span.ordinary_end_ms, launch_ms + std::min(ms, typical_ms));
  }
  span.start_ms =
      attempt.submitted_ms ? real(*attempt.submitted_ms) : std::min(span.first_launch_ms, span.last_task_end_ms);
  span.end_ms =
      attempt.completed_ms ? real(*attempt.completed_ms) : end_without_event(app, attempt, span.last_task_end_ms);
  const double unseen = std::max(0.0, real(attempt.num_tasks) - first_tries);
  if (attempt.status != StageStatus::complete) span.unlaunched = unseen;
  // A retry needs fewer tasks than it lists when an earlier attempt's finish late.
  else span.lacks_tasks = unseen > 0 && (attempt.key.attempt_id == 0 || tasks.size() == 0);
  return span;
}

// One stray end of an attempt gives way to its tasks' times.
void trust_tasks(AttemptSpan& span, double run_start_ms, double run_end_ms) {
  const auto is_inside = [&](double time_ms) { return time_ms >= run_start_ms && time_ms <= run_end_ms; };
  if (!is_inside(span.first_launch_ms) || !is_inside(span.last_task_end_ms)) return;
  if (!is_inside(span.start_ms)) span.start_ms = span.first_launch_ms;
  if (!is_inside(span.end_ms) || span.end_ms < span.start_ms) span.end_ms = span.last_task_end_ms;
}

void move_into_run(AttemptSpan& span, double run_start_ms, double run_end_ms) {
  const auto move = [&](double& time_ms, double from_ms, double to_ms) {
    time_ms = std::clamp(time_ms + span.shift_ms, from_ms, to_ms);
  };
  move(span.start_ms, run_start_ms, run_end_ms);
  move(span.end_ms, span.start_ms, run_end_ms);
  move(span.first_launch_ms, span.start_ms, span.end_ms);
  move(span.last_launch_ms, span.first_launch_ms, span.end_ms);
  if (span.unlaunched > 0) span.last_launch_ms = span.end_ms;
  move(span.ordinary_end_ms, span.last_launch_ms, span.end_ms);
  move(span.last_task_end_ms, span.start_ms, run_end_ms);
}

}  // namespace

std::vector<AttemptSpan> measure_spans(const Application& app) {
  std::vector<AttemptSpan> spans(app.stages.size());
  for_each_index(spans.size(), app.task_count(), [&](std::size_t at) { spans[at] = logged_span(app, app.stages[at]); });
  const double run_start_ms = real(app.start_ms);
  const double run_end_ms = real(std::max(app.start_ms, app.end_ms));
  double latest_ms = run_start_ms;
  double shift_ms = 0;
  for (AttemptSpan& span : spans) {
    trust_tasks(span, run_start_ms, run_end_ms);
    const auto is_outside = [&](double by_ms) {
      return std::max(span.start_ms, span.end_ms) + by_ms < run_start_ms || span.start_ms + by_ms > run_end_ms;
    };
    // Stages are numbered as they come, so a stray one follows the one before it. After a step of the clock, all those
    // that follow are off by as much.
    if (span.start_ms > 0 && is_outside(0)) {
      if (is_outside(shift_ms)) shift_ms = latest_ms - span.start_ms;
      span.shift_ms = shift_ms;
    }
    move_into_run(span, run_start_ms, run_end_ms);
    latest_ms = std::max(latest_ms, span.end_ms);
  }
  return spans;
}

std::vector<double> task_times_of(const StageAttempt& attempt) {
  const TaskTable& tasks = attempt.tasks;
  std::vector<double> task_ms(tasks.size());
  if (task_ms.empty()) return task_ms;
  // Spark launches tasks by index, unless locality says otherwise. Retries come last.
  std::vector<bool> placed(tasks.size());
  std::vector<double> later_ms;
  for (std::size_t row = 0; row < tasks.size(); ++row) {
    const auto index = static_cast<std::size_t>(tasks.get(TaskField::index, row));
    const double ms = real(tasks.get(TaskField::duration_ms, row));
    if (index >= tasks.size() || placed[index]) {
      later_ms.push_back(ms);
      continue;
    }
    placed[index] = true;
    task_ms[index] = ms;
  }
  task_ms.insert(task_ms.end(), later_ms.begin(), later_ms.end());
  return task_ms;
}

}  // namespace skewscope
