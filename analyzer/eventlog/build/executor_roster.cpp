#include "analyzer/eventlog/build/executor_roster.h"

#include <algorithm>

namespace skewscope {

std::size_t ExecutorRoster::position_of(std::string_view id, std::string_view host) {
  const std::string_view key = id.substr(0, max_name_bytes);
  auto entry = positions_.find(key);
  if (entry == positions_.end()) {
    require_within(positions_.size() + 1, max_executors_, "executors");
    entry = positions_.emplace(key, executors_.size()).first;
    executors_.push_back({.id = short_name(id)});
  }
  // Not every event that names an executor names its host.
  if (std::string& known = executors_[entry->second].host; known.empty()) known = short_name(host);
  return entry->second;
}

Executor& ExecutorRoster::enrol(const std::string& id, const std::string& host, std::int64_t time_ms) {
  Executor& executor = executors_[position_of(id, host)];
  if (!std::exchange(executor.registered, true)) executor.added_ms = time_ms;
  // An executor that was given up for dead can register again.
  if (executor.removed_ms && *executor.removed_ms < time_ms) {
    executor.removed_ms.reset();
    executor.remove_reason.clear();
  }
  return executor;
}

bool ExecutorRoster::add(const event::ExecutorAdded& event) {
  Executor& executor = enrol(event.id, event.host, event.time_ms);
  executor.resource_profile_id = event.resource_profile_id;
  return std::exchange(executor.cores, std::max(event.cores, 0)) == 0;
}

bool ExecutorRoster::add(const event::BlockManagerAdded& event) {
  Executor& executor = enrol(event.executor_id, event.host, event.time_ms);
  executor.block_manager_host = short_name(event.host);
  executor.max_storage_bytes = event.max_bytes;
  return std::exchange(executor.port, event.port) == 0;
}

bool ExecutorRoster::add(const event::ResourceProfile& event) {
  require_within(profiles_.size(), max_executors_, "resource profiles");
  return profiles_.emplace(event.id, event).second;
}

bool ExecutorRoster::remove(event::ExecutorRemoved event, TextKeeper& texts) {
  Executor& executor = executors_[position_of(event.id, {})];
  if (executor.removed_ms) return false;
  executor.removed_ms = event.time_ms;
  executor.remove_reason = texts.keep(std::move(event.reason));
  return true;
}

// From Spark 3.1 each exclusion is logged twice, once under its old name of blacklisting.
bool ExecutorRoster::exclude(event::Excluded event) {
  event.name = short_name(event.name);
  const auto [latest, is_first] = latest_exclusions_.try_emplace({event.is_node, event.name, event.stage});
  if (!is_first && exclusions_[latest->second].lifted_ms.value_or(INT64_MAX) > event.time_ms) return false;
  require_within(exclusions_.size() + 1, max_executors_, "exclusions");
  latest->second = exclusions_.size();
  exclusions_.push_back(std::move(event));
  return true;
}

bool ExecutorRoster::lift(const event::ExclusionLifted& event) {
  const auto latest = latest_exclusions_.find({event.of.is_node, short_name(event.of.name), std::nullopt});
  if (latest == latest_exclusions_.end()) return false;
  Exclusion& exclusion = exclusions_[latest->second];
  if (exclusion.lifted_ms || event.of.time_ms < exclusion.time_ms) return false;
  exclusion.lifted_ms = event.of.time_ms;
  return true;
}

void ExecutorRoster::raise_peaks(const event::ExecutorMetrics& event) {
  executors_[position_of(event.executor_id, {})].peaks.raise_to(event.peaks);
}

void ExecutorRoster::start_task(std::size_t position) {
  Executor& executor = executors_[position];
  if (executor.removed_ms) return;
  ++executor.total_tasks;
  ++executor.active_tasks;
}

void ExecutorRoster::end_task(std::size_t position, const event::TaskEnd& task, bool was_active) {
  Executor& executor = executors_[position];
  if (executor.removed_ms) return;
  if (was_active) --executor.active_tasks;
  if (task.status == TaskStatus::success) ++executor.complete_tasks;
  if (task.status == TaskStatus::failed) ++executor.failed_tasks;
  const auto add = [](std::int64_t& total, std::int64_t value) { total = saturating_add(total, value); };
  add(executor.task_ms, std::max<std::int64_t>(task.finish_ms - task.start.launch_ms, 0));
  if (task.resubmitted) return;

  const auto metric = [&](Metric which) { return task.metrics[index_of(which)]; };
  add(executor.gc_ms, metric(Metric::gc_ms));
  add(executor.input_bytes, metric(Metric::input_bytes));
  add(executor.shuffle_read_bytes, metric(Metric::local_bytes) + metric(Metric::remote_bytes));
  add(executor.shuffle_write_bytes, metric(Metric::shuffle_write_bytes));
  if (task.has_peaks) executor.peaks.raise_to(task.executor_peaks);
}

void ExecutorRoster::finish(Application& app) {
  for (const auto& [id, profile] : profiles_) app.profiles.push_back(profile);
  const Settings& settings = app.settings;
  const auto configured = settings.find("spark.task.cpus");
  const std::int64_t default_cpus = configured == settings.end() ? 1 : parse_integer(configured->second).value_or(1);
  for (Executor& executor : executors_) {
    const std::int32_t profile_cpus = profiles_[executor.resource_profile_id].task_cpus;
    executor.slots = static_cast<std::int32_t>(
        executor.cores / std::max<std::int64_t>(profile_cpus > 0 ? profile_cpus : default_cpus, 1));
  }
  app.executors = std::move(executors_);
  app.exclusions = std::move(exclusions_);
}

}  // namespace skewscope
