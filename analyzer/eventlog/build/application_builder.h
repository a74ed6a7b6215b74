// Applies one application's events, in file order, and gives its facts.
// Events may be missing, repeated or out of order: each record is created by the first event that names it.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <map>
#include <set>

#include "analyzer/eventlog/build/executor_roster.h"
#include "analyzer/eventlog/build/query_builder.h"
#include "analyzer/eventlog/build/stream_builder.h"
#include "analyzer/eventlog/limits.h"

namespace skewscope {

class ApplicationBuilder {
 public:
  explicit ApplicationBuilder(const Limits& limits)
      : limits_(limits), texts_(limits.kept_bytes), executors_(limits.records) {}

  // False when the event repeats an earlier one, and so changed nothing.
  bool apply(event::Event& event);

  void note(Damage damage) { add_damage(facts_.damage, std::move(damage)); }

  // Empty until an event has named the application.
  const std::string& id() const { return facts_.id; }
  const std::optional<std::string>& attempt_id() const { return facts_.attempt_id; }
  bool was_started() const { return started_; }
  std::int64_t start_ms() const { return facts_.start_ms; }
  bool has_stages() const { return !stages_.empty(); }

  Application finish() &&;

  // What finish() would give now. The builder can go on.
  Application snapshot() const;

 private:
  struct JobState {
    Job facts;
    bool started = false;
    bool ended = false;
  };

  struct RunningTask {
    event::TaskStart start;  // without its views
    std::size_t executor = 0;
  };

  struct Skip {
    Job* job;
    const StageAttempt* stage;
    std::int64_t tasks;
  };

  bool is_repeat(event::Fingerprint fingerprint);

  bool on(event::LogStart& start);
  bool on(event::ApplicationStart& start);
  bool on(event::ApplicationEnd& end);
  bool on(event::Environment& environment);
  bool on(event::ResourceProfile& profile) { return executors_.add(profile); }
  bool on(event::ExecutorAdded& executor);
  bool on(event::ExecutorRemoved& executor);
  bool on(event::BlockManagerAdded& manager);
  bool on(event::ExecutorMetrics& metrics);
  bool on(event::JobStart& start);
  bool on(event::JobEnd& end);
  bool on(event::StageSubmitted& submitted);
  bool on(event::StageCompleted& completed);
  bool on(const event::TaskStart& task);
  bool on(const event::TaskEnd& task);
  bool on(event::QueryStart& start);
  bool on(event::PlanUpdate& update);
  bool on(event::QueryEnd& end);
  bool on(event::DriverUpdates& driver);
  bool on(event::StreamStart& start) { return stream(start.stream).start(start, texts_); }
  bool on(event::StreamProgress& batch) { return stream(batch.stream).add(batch, texts_); }
  bool on(event::StreamEnd& end) { return stream(end.stream).end(end, latest_ms_, texts_); }
  bool on(event::Excluded& exclusion) { return executors_.exclude(std::move(exclusion)); }
  bool on(event::ExclusionLifted& lifted) { return executors_.lift(lifted); }

  StageBuilder& stage(StageKey key);
  QueryBuilder& query(std::int64_t id);
  JobState& job(std::int32_t id);
  StreamBuilder& stream(const event::StreamIdentity& identity);

  void see_time(std::optional<std::int64_t> time_ms);
  void learn_identity(const event::Properties& properties);
  void join_query(StageBuilder& builder, std::optional<std::int64_t> query_id);
  void settle_stages_of(Job& ended);
  void record_end(const event::TaskEnd& task, StageBuilder& builder, std::size_t executor, bool counted);
  std::int64_t failure_position(const event::TaskEnd& task);

  void add_running_tasks();
  void count_skips();
  void note_losses();

  Limits limits_;
  TextKeeper texts_;
  Application facts_;
  ExecutorRoster executors_;
  std::map<StageKey, StageBuilder> stages_;
  std::map<std::int32_t, JobState> jobs_;
  std::map<std::int64_t, QueryBuilder> queries_;
  std::vector<StreamBuilder> streams_;
  std::map<std::string, std::size_t> stream_positions_;  // by run id
  StageBuilder* last_stage_ = nullptr;

  std::set<std::pair<std::int32_t, std::int32_t>> live_jobs_by_stage_;
  std::vector<Skip> skips_;
  boost::unordered_flat_set<const StageBuilder*> stages_in_queries_;
  boost::unordered_flat_map<std::int64_t, RunningTask> running_;
  boost::unordered_flat_set<std::int64_t> ended_without_start_;
  boost::unordered_flat_set<std::int64_t> resubmitted_;
  boost::unordered_flat_map<event::Fingerprint, std::int64_t> times_seen_;
  std::map<TaskFailure, std::int64_t> failure_positions_;

  std::size_t task_count_ = 0;
  std::int64_t earliest_ms_ = INT64_MAX;
  std::int64_t latest_ms_ = 0;
  std::int64_t last_rollover_ = -1;
  MetricSet valid_metrics_ = 0;
  MetricSet seen_metrics_ = 0;
  bool started_ = false;
  bool has_repeats_ = false;
};

}  // namespace skewscope
