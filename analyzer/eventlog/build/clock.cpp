#include "analyzer/eventlog/build/clock.h"

#include <fmt/core.h>

#include <algorithm>

namespace skewscope {
namespace {

// Spark logs the application's end before it stops its stages, which can take some seconds.
constexpr std::int64_t clock_slack_ms = 60'000;
// No application waits a year before its first job, or after its last.
constexpr std::int64_t longest_silence_ms = std::int64_t{365} * 24 * 3'600'000;

struct LoggedSpan {
  std::optional<std::int64_t> from_ms;
  std::optional<std::int64_t> to_ms;

  bool excludes(std::optional<std::int64_t> time_ms) const {
    if (time_ms.value_or(0) == 0) return false;
    return (from_ms && *time_ms < *from_ms - clock_slack_ms) || (to_ms && *time_ms > *to_ms + clock_slack_ms);
  }
  // Whether `inner` leaves this span, or ends before it starts.
  bool contradicts(const LoggedSpan& inner) const {
    return excludes(inner.from_ms) || excludes(inner.to_ms) || LoggedSpan{inner.from_ms, {}}.excludes(inner.to_ms);
  }
};

LoggedSpan launches_of(const TaskTable& tasks) {
  if (tasks.size() == 0) return {};
  const Column& launches = tasks.column(TaskField::launch_ms);
  const Column& durations = tasks.column(TaskField::duration_ms);
  std::int64_t first_ms = INT64_MAX;
  std::int64_t last_ms = 0;
  for (std::size_t row = 0; row < launches.size(); ++row) {
    const std::int64_t launch_ms = launches[row];
    if (launch_ms > 0) first_ms = std::min(first_ms, launch_ms);
    last_ms = std::max(last_ms, launch_ms + durations[row]);
  }
  return first_ms <= last_ms ? LoggedSpan{first_ms, last_ms} : LoggedSpan{};
}

// Of jobs and queries, in order. A stage's times are judged against these.
std::vector<std::int64_t> action_times(const Application& app) {
  std::vector<std::int64_t> times;
  const auto add = [&](std::optional<std::int64_t> time_ms) {
    if (time_ms.value_or(0) > 0) times.push_back(*time_ms);
  };
  for (const Job& job : app.jobs) {
    add(job.submitted_ms);
    add(job.completed_ms);
  }
  for (const Query& query : app.queries) {
    add(query.start_ms);
    add(query.end_ms);
  }
  std::ranges::sort(times);
  return times;
}

// After a step back, what follows the step lies before the start. The run lasted as long as both stretches together.
void mend_reversed_ends(Application& app, const std::vector<std::int64_t>& times) {
  const std::int64_t logged_end_ms = app.end_ms;
  app.end_ms = std::max(app.start_ms, times.empty() ? 0 : times.back());
  if (!times.empty() && times.front() < app.start_ms) {
    const std::int64_t last_before_ms = *std::prev(std::ranges::lower_bound(times, app.start_ms));
    const std::int64_t stretch_ms = std::max(logged_end_ms, last_before_ms) - times.front();
    if (times.back() < app.start_ms) app.start_ms = app.end_ms = times.front();
    app.end_ms += stretch_ms;
  }
}

bool mend_ends(Application& app) {
  const std::vector<std::int64_t> times = action_times(app);
  const LoggedSpan logged{app.start_ms, app.end_ms};
  if (app.end_ms < app.start_ms) mend_reversed_ends(app, times);
  if (!times.empty() && times.front() - app.start_ms > longest_silence_ms) app.start_ms = times.front();
  if (!times.empty() && app.end_ms - times.back() > longest_silence_ms) app.end_ms = times.back();
  app.end_ms = std::max(app.start_ms, app.end_ms);
  return logged.from_ms != app.start_ms || logged.to_ms != app.end_ms;
}

// A log without an end lasts until its latest time, unless that is of a stage whose job had ended long before.
void drop_stray_end(Application& app) {
  const auto has_ended = [](const Job& job) { return job.completed_ms.has_value(); };
  if (app.jobs.empty() || !std::ranges::all_of(app.jobs, has_ended)) return;
  const std::vector<std::int64_t> times = action_times(app);
  if (times.empty()) return;
  const LoggedSpan actions{{}, times.back()};
  const auto is_stray = [&](const StageAttempt& stage) {
    return stage.status == StageStatus::complete && actions.excludes(stage.submitted_ms);
  };
  if (std::ranges::any_of(app.stages, is_stray)) app.end_ms = std::max(app.start_ms, times.back());
}

}  // namespace

void check_clock(Application& app, bool end_is_logged) {
  const auto note = [&](std::string where) { add_damage(app.damage, {DamageKind::stray_time, 1, std::move(where)}); };
  if (!end_is_logged) drop_stray_end(app);
  if (mend_ends(app)) note("the application's start or end");
  const LoggedSpan run{app.start_ms, app.end_ms};
  for (const StageAttempt& stage : app.stages) {
    if (run.contradicts({stage.submitted_ms, stage.completed_ms}) || run.contradicts(launches_of(stage.tasks)))
      note(fmt::format("stage {}", stage.key.stage_id));
  }
  for (const Job& job : app.jobs) {
    if (run.contradicts({job.submitted_ms, job.completed_ms})) note(fmt::format("job {}", job.id));
  }
  for (const Query& query : app.queries) {
    if (run.contradicts({query.start_ms, query.end_ms})) note(fmt::format("query {}", query.id));
  }
}

}  // namespace skewscope
