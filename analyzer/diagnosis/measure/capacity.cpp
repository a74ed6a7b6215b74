#include "analyzer/diagnosis/measure/capacity.h"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>

#include "analyzer/diagnosis/spark_settings.h"
#include "analyzer/stats/estimates.h"

namespace skewscope {
namespace {

// Real applications have a handful. Stages of any further profile count as the default's, to bound the work.
constexpr std::size_t max_pools = 32;

struct TaskShape {
  double cores = 1;
  double gpus = 0;
  double executor_gpus = 0;

  double core_slots(double executor_cores) const { return std::floor(executor_cores / cores); }
  double slots(double executor_cores) const {
    if (gpus <= 0 || executor_gpus <= 0) return core_slots(executor_cores);
    // A share of a GPU never spans two of them.
    const double by_gpus = gpus < 1 ? executor_gpus * std::floor(1 / gpus) : std::floor(executor_gpus / gpus);
    return std::min(core_slots(executor_cores), by_gpus);
  }
};

// What a profile leaves unsaid comes from the default one, and that from the settings, as before Spark 3.1.
TaskShape shape_of(const Application& app, std::int32_t profile_id) {
  const SparkSettings settings(app);
  TaskShape shape{std::max(1.0, settings.number("spark.task.cpus")), settings.number("spark.task.resource.gpu.amount"),
                  settings.number("spark.executor.resource.gpu.amount")};
  for (const std::int32_t id : {0, profile_id}) {
    const auto profile = std::ranges::lower_bound(app.profiles, id, {}, &ResourceProfile::id);
    if (profile == app.profiles.end() || profile->id != id) continue;
    if (profile->task_cpus > 0) shape.cores = profile->task_cpus;
    if (profile->executor_gpus > 0) shape.executor_gpus = profile->executor_gpus;
    shape.gpus = real(profile->task_gpu_millionths) / 1e6;
  }
  return shape;
}

struct ExecutorLife {
  double from_ms = 0;
  double to_ms = 0;
  double cores = 0;
  std::int32_t profile = 0;
};

// Zero when the settings do not say.
double configured_cores(const SparkSettings& settings) {
  if (!settings.is_local()) return std::floor(settings.number("spark.executor.cores"));
  const std::string_view master = settings.text("spark.master");
  if (master == "local") return 1;
  const std::string_view threads = master.substr(master.find('[') + 1);
  return real(parse_integer(threads.substr(0, threads.find_first_of(",]"))).value_or(0));
}

// The most tasks that ran at once, given when each started and how long it took.
double peak_concurrency(std::vector<std::pair<double, double>> tasks) {
  // Spark launches the next task just before it records the last one's end.
  constexpr double surely_running_share = 0.9;
  std::vector<double> ends_ms;
  ends_ms.reserve(tasks.size());
  for (const auto& [launch_ms, ms] : tasks) ends_ms.push_back(launch_ms + (surely_running_share * ms));
  boost::sort::pdqsort(tasks.begin(), tasks.end());
  boost::sort::pdqsort(ends_ms.begin(), ends_ms.end());
  std::ptrdiff_t peak = 1;
  std::ptrdiff_t started = 0;
  auto first_running = ends_ms.begin();
  for (const auto& [launch_ms, ms] : tasks) {
    while (first_running != ends_ms.end() && *first_running <= launch_ms) ++first_running;
    peak = std::max(peak, ++started - (first_running - ends_ms.begin()));
  }
  return real(peak);
}

// For each executor that is wanted, when its tasks started and how long they took.
std::vector<std::vector<std::pair<double, double>>> tasks_by_executor(const Application& app,
                                                                      std::span<const AttemptSpan> spans,
                                                                      const std::vector<bool>& wanted) {
  std::vector<std::vector<std::pair<double, double>>> by_executor(wanted.size());
  for (std::size_t at = 0; at < spans.size(); ++at) {
    const TaskTable& tasks = app.stages[at].tasks;
    for (std::size_t row = 0; row < tasks.size(); ++row) {
      const auto executor = static_cast<std::size_t>(tasks.get(TaskField::executor, row));
      if (executor >= wanted.size() || !wanted[executor] || tasks.get(TaskField::launch_ms, row) == 0) continue;
      by_executor[executor].emplace_back(real(tasks.get(TaskField::launch_ms, row)) + spans[at].shift_ms,
                                         real(tasks.get(TaskField::duration_ms, row)));
    }
  }
  return by_executor;
}

// Gives whether any was inferred.
bool infer_from_tasks(const Application& app, std::span<const AttemptSpan> spans, std::vector<ExecutorLife>& lives) {
  std::vector<bool> unknown(lives.size());
  for (std::size_t at = 0; at < lives.size(); ++at) {
    const Executor& executor = app.executors[at];
    unknown[at] = executor.total_tasks > 0 && (executor.cores <= 0 || executor.added_ms > app.end_ms);
  }
  if (std::ranges::find(unknown, true) == unknown.end()) return false;
  const SparkSettings settings(app);
  const double task_cores = shape_of(app, 0).cores;
  auto by_executor = tasks_by_executor(app, spans, unknown);
  for (std::size_t at = 0; at < lives.size(); ++at) {
    if (by_executor[at].empty()) continue;
    const Executor& executor = app.executors[at];
    ExecutorLife& life = lives[at];
    const double first_ms = std::max(real(app.start_ms), std::ranges::min(by_executor[at]).first);
    life.from_ms = executor.registered ? std::min(life.from_ms, first_ms) : first_ms;
    if (settings.is_local()) life.from_ms = real(app.start_ms);
    if (life.cores <= 0) life.cores = configured_cores(settings);
    if (life.cores <= 0) life.cores = task_cores * peak_concurrency(std::move(by_executor[at]));
  }
  return true;
}

void add_life(std::vector<StepCurve::Change>& changes, const ExecutorLife& life, double slots) {
  if (slots <= 0 || life.to_ms <= life.from_ms) return;
  changes.emplace_back(life.from_ms, slots);
  changes.emplace_back(life.to_ms, -slots);
}

SlotPool pool_for(const Application& app, std::int32_t profile, const std::vector<ExecutorLife>& lives) {
  const bool has_own = std::ranges::find(lives, profile, &ExecutorLife::profile) != lives.end();
  const TaskShape shape = shape_of(app, profile);
  const std::int32_t owner = has_own ? profile : 0;
  std::vector<StepCurve::Change> slots;
  std::vector<StepCurve::Change> core_slots;
  for (const ExecutorLife& life : lives) {
    if (life.profile != owner) continue;
    add_life(slots, life, shape.slots(life.cores));
    add_life(core_slots, life, shape.core_slots(life.cores));
  }
  return {StepCurve(std::move(slots)), StepCurve(std::move(core_slots)), shape.cores, owner};
}

}  // namespace

Capacity::Capacity(const Application& app, std::span<const AttemptSpan> spans) {
  std::vector<ExecutorLife> lives;
  lives.reserve(app.executors.size());
  for (const Executor& executor : app.executors) {
    lives.push_back({real(std::max(executor.added_ms, app.start_ms)),
                     real(std::min(executor.removed_ms.value_or(app.end_ms), app.end_ms)), real(executor.cores),
                     executor.resource_profile_id});
  }
  is_inferred_ = infer_from_tasks(app, spans, lives);

  pools_.emplace(0, pool_for(app, 0, lives));
  for (const StageAttempt& attempt : app.stages) {
    const std::int32_t profile = attempt.resource_profile_id;
    if (pools_.size() < max_pools && !pools_.contains(profile)) pools_.emplace(profile, pool_for(app, profile, lives));
  }

  std::map<std::int32_t, TaskShape> shapes;
  std::vector<StepCurve::Change> changes;
  for (const ExecutorLife& life : lives) {
    if (!shapes.contains(life.profile)) shapes.emplace(life.profile, shape_of(app, life.profile));
    add_life(changes, life, shapes.at(life.profile).slots(life.cores));
    held_core_ms_ += std::max(0.0, life.cores) * std::max(0.0, life.to_ms - life.from_ms);
  }
  slots_ = StepCurve(std::move(changes));
}

const SlotPool& Capacity::pool_of(const StageAttempt& attempt) const {
  const auto found = pools_.find(attempt.resource_profile_id);
  return found != pools_.end() ? found->second : pools_.at(0);
}

}  // namespace skewscope
