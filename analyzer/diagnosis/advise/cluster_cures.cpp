#include "analyzer/diagnosis/advise/cluster_cures.h"

#include <fmt/core.h>

#include <cmath>

#include "analyzer/diagnosis/advise/what_if.h"

namespace skewscope {

Settings allocation_settings(const Run& run, const ExecutorWait& wait) {
  const SparkSettings settings = run.settings();
  if (!settings.flag(setting::dynamic_allocation) || wait.executors <= 0) return {};
  if (wait.when == ExecutorWait::When::midway && !wait.was_released) return {};
  const std::string key =
      wait.was_released ? "spark.dynamicAllocation.minExecutors" : "spark.dynamicAllocation.initialExecutors";
  // Spark starts with the greatest of the three.
  double asked = std::max(settings.number(key), settings.number("spark.dynamicAllocation.minExecutors"));
  if (!wait.was_released) asked = std::max(asked, settings.number("spark.executor.instances"));
  if (asked >= wait.executors) return {};
  return {{key, std::to_string(rounded(wait.executors))}};
}

Settings queue_settings(const Run& run, const QueuedTasks& queue) {
  if (queue.reason == QueuedTasks::Reason::locality) return {{"spark.locality.wait", "0s"}};
  const std::string key = "spark.task.resource.gpu.amount";
  const double gpus = run.settings().number("spark.executor.resource.gpu.amount");
  if (queue.reason != QueuedTasks::Reason::gpu_share || run.settings().number(key) <= 0 || gpus <= 0) return {};
  // Spark rounds the tasks for each GPU down, so the share is rounded down too.
  constexpr double digits = 10'000;
  const double tasks_each = std::ceil(share_of(queue.core_slots, gpus * queue.executors));
  return {{key, fmt::format("{}", std::floor(digits / std::max(1.0, tasks_each)) / digits)}};
}

std::vector<Found<SmallerCluster>> advise_smaller_cluster(const Inquiry& inquiry) {
  // Half the price is worth a run that is a fifth longer.
  constexpr double max_slowdown = 1.2;
  const std::optional<IdleCores> idle = explain_idle_cores(inquiry);
  if (!idle) return {};
  const Run& run = inquiry.run;
  const double half_ms = RunReplay(run).duration_ms(std::ceil(idle->slots / 2));
  if (half_ms > max_slowdown * run.duration_ms()) return {};
  const bool scales = run.settings().flag(setting::dynamic_allocation) || run.settings().is_databricks();
  // Skew idles the cluster too, and has a better cure than a smaller one.
  return {{{.part = TimeKind::few_tasks, .is_fallback = true}, {*idle, half_ms, scales}}};
}

}  // namespace skewscope
