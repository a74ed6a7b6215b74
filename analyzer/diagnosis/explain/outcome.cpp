#include "analyzer/diagnosis/explain/outcome.h"

#include <algorithm>
#include <set>

#include "analyzer/diagnosis/measure/error_text.h"
#include "analyzer/diagnosis/spark_settings.h"
#include "analyzer/model/text.h"
#include "analyzer/stats/estimates.h"

namespace skewscope {
namespace {

// Spark wakes the waiting query just before it logs its job's failure, so the query's end may be stamped first.
constexpr double end_race_ms = 1000;
// A session that outlives a cancelled statement by longer was not ended by it.
constexpr double exit_after_cancel_ms = 60'000;

// Whether the application started other work after a moment.
class LaterWork {
 public:
  explicit LaterWork(const Application& app) {
    for (const Job& job : app.jobs) {
      if (last_ == nullptr || job.submitted_ms >= last_->submitted_ms) last_ = &job;
    }
    for (const Job& job : app.jobs) {
      if (job.query_id != last_->query_id) other_query_ms_ = std::max(other_query_ms_, job.submitted_ms);
    }
  }

  // AQE may still submit a job for a query that is already failing.
  bool follows(std::int64_t time_ms, std::optional<std::int64_t> query_id) const {
    if (last_ == nullptr) return false;
    return (query_id && query_id == last_->query_id ? other_query_ms_ : last_->submitted_ms) > time_ms;
  }

 private:
  const Job* last_ = nullptr;
  std::optional<std::int64_t> other_query_ms_;
};

bool has_active_stage(const Application& app, const Job& job) {
  return std::ranges::any_of(job.stage_ids, [&](std::int32_t id) {
    const auto attempts = app.attempts_of(id);
    return !attempts.empty() && attempts.back().status == StageStatus::active;
  });
}

EndKind end_by(const Application& app, const Job& job) {
  // A stream has no other way to end than being stopped.
  const EndKind cut_off = job.streaming ? EndKind::no_failure : EndKind::shut_down;
  if (job.status == JobStatus::running)
    return app.completed && has_active_stage(app, job) ? cut_off : EndKind::no_failure;
  const Cancellation cancellation = cancellation_in(job.error);
  if (cancellation == Cancellation::none) return EndKind::job_failed;
  if (cancellation == Cancellation::by_shutdown) return cut_off;
  const Query* query = job.query_id ? app.find_query(*job.query_id) : nullptr;
  const bool was_wanted = cancellation == Cancellation::by_user || (query != nullptr && !query->error.empty());
  const bool ended_run = app.completed && real(app.end_ms) - real(job.completed_ms.value_or(0)) <= exit_after_cancel_ms;
  return was_wanted && ended_run && !job.streaming ? EndKind::cancelled : EndKind::no_failure;
}

EndKind end_by(const Application& app, const Query& query) {
  const Query* root = app.find_query(query.root_id);
  const bool was_handled = root != nullptr && root != &query && root->end_ms >= query.end_ms && root->error.empty();
  // A stream's own end tells whether its batch's error was one.
  const StreamingQuery* stream = stream_running(app, query);
  if (was_handled || (stream != nullptr && stream->ended_ms)) return EndKind::no_failure;
  const Cancellation cancellation = cancellation_in(query.error);
  if (cancellation == Cancellation::none) return EndKind::query_failed;
  return cancellation == Cancellation::by_shutdown && stream == nullptr ? EndKind::shut_down : EndKind::no_failure;
}

// The run ids of those that died and were not started again.
std::set<std::string_view> note_dead_streams(const Application& app, const LaterWork& later, Ending& ending) {
  std::set<std::string_view> restarted;
  std::set<std::string_view> dead;
  for (auto stream = app.streams.rbegin(); stream != app.streams.rend(); ++stream) {
    // Without a checkpoint a restart has a new id, but keeps its name.
    const bool is_last_of_id = restarted.insert(stream->id).second;
    const bool is_last_of_name = stream->name.empty() || restarted.insert(stream->name).second;
    if (!is_last_of_id || !is_last_of_name || !has_died(*stream)) continue;
    if (!app.completed && later.follows(stream->ended_ms.value_or(app.end_ms), std::nullopt)) continue;
    dead.insert(stream->run_id);
    ending.kind = EndKind::stream_died;
    ending.stream = &*stream;
  }
  return dead;
}

void note_jobs(const Application& app, const LaterWork& later, const std::set<std::string_view>& dead_streams,
               Ending& ending) {
  std::set<std::string_view> stopped_streams;
  for (const StreamingQuery& stream : app.streams) {
    if (stream.ended_ms && !has_died(stream)) stopped_streams.insert(stream.run_id);
  }
  for (const Job& job : app.jobs) {
    if (job.status == JobStatus::succeeded || stopped_streams.contains(job.group)) continue;
    // A job with no end, before others that came after it, more likely had that event dropped.
    const std::int64_t last_seen_ms = job.completed_ms.value_or(job.submitted_ms.value_or(0));
    if (later.follows(last_seen_ms, job.query_id) && !dead_streams.contains(job.group)) continue;
    const EndKind kind = was_unneeded(app, job) ? EndKind::no_failure : end_by(app, job);
    if (kind == EndKind::job_failed) ending.fatal_job_ids.push_back(job.id);
    if (kind <= ending.kind) continue;
    ending.kind = kind;
    ending.job = &job;
  }
}

// Another thread may have started work between a job's failure and its query's.
void blame_its_jobs(const Application& app, Ending& ending) {
  for (const Job& job : app.jobs) {
    if (job.query_id != ending.query->id || job.status != JobStatus::failed) continue;
    if (end_by(app, job) != EndKind::job_failed || was_unneeded(app, job)) continue;
    ending.kind = EndKind::job_failed;
    ending.job = &job;
    ending.fatal_job_ids.push_back(job.id);
  }
}

// Databricks never logs the application's end, so a log in which nothing is left running is all there will be.
bool is_whole_without_end(const Application& app) {
  return !app.jobs.empty() && SparkSettings(app).is_databricks() &&
         std::ranges::none_of(
             app.jobs, [&](const Job& job) { return job.status == JobStatus::running && !was_unneeded(app, job); }) &&
         std::ranges::all_of(app.queries, [](const Query& query) { return query.end_ms.has_value(); }) &&
         std::ranges::all_of(app.streams, [](const StreamingQuery& stream) { return stream.ended_ms.has_value(); });
}

}  // namespace

bool was_unneeded(const Application& app, const Job& job) {
  const Query* query = job.query_id ? app.find_query(*job.query_id) : nullptr;
  if (query == nullptr || !query->end_ms || !query->error.empty()) return false;
  // Before Spark 3.4 a failed query's end names no error. But one that a shutdown broke ends after the application.
  if (job.status == JobStatus::running || cancellation_in(job.error) == Cancellation::by_shutdown)
    return !app.completed || *query->end_ms < app.end_ms;
  return real(*query->end_ms) + end_race_ms < real(job.completed_ms.value_or(0));
}

const StreamingQuery* stream_running(const Application& app, const Query& query) {
  const std::string_view run_id = before(after(query.description.view(), "\nrunId = "), "\n");
  if (run_id.empty()) return nullptr;
  const auto found = std::ranges::find(app.streams, run_id, &StreamingQuery::run_id);
  return found == app.streams.end() ? nullptr : &*found;
}

bool has_died(const StreamingQuery& stream) {
  return !stream.error.empty() && cancellation_in(stream.error) == Cancellation::none;
}

Ending ending_of(const Application& app) {
  const LaterWork later(app);
  Ending ending{.kind = app.exit_code.value_or(0) != 0 ? EndKind::exit_code : EndKind::no_failure};
  note_jobs(app, later, note_dead_streams(app, later, ending), ending);
  for (const Query& query : app.queries) {
    if (query.error.empty() || !query.end_ms || later.follows(*query.end_ms, query.id)) continue;
    const EndKind kind = end_by(app, query);
    if (kind <= ending.kind) continue;
    ending.kind = kind;
    ending.query = &query;
  }
  if (ending.kind == EndKind::query_failed) blame_its_jobs(app, ending);
  if (ending.kind != EndKind::no_failure) ending.outcome = RunOutcome::failed;
  else if (!app.completed && !is_whole_without_end(app)) ending.outcome = RunOutcome::incomplete;
  return ending;
}

}  // namespace skewscope
