#include "analyzer/diagnosis/causes/partitions.h"

#include <algorithm>

#include "analyzer/diagnosis/failures.h"

namespace skewscope {
namespace {

Partition partition_of_try(TaskRef task, std::span<const TaskFailure> failures) {
  const TaskTable& tasks = task.attempt->tasks;
  Partition partition{.id = tasks.partition(task.row), .ms = task[Metric::duration_ms], .timed = task};
  // Before Spark 3.3 a retried stage renumbers its tasks, so they cannot be matched with the first attempt's.
  if (task[TaskField::partition_id] < 0 && task.attempt->key.attempt_id > 0)
    partition.id += std::int64_t{task.attempt->key.attempt_id} << 32;
  if (tasks.reports(Metric::run_ms, task.row)) partition.measured = task;
  if (const std::int64_t failure = task[TaskField::failure]; failure >= 0 && task.status() == TaskStatus::failed) {
    const MemoryDeath death = memory_death_of(failures[static_cast<std::size_t>(failure)]);
    partition.memory_deaths = death != MemoryDeath::none ? 1 : 0;
    partition.heap_errors = death == MemoryDeath::task ? 1 : 0;
  }
  return partition;
}

void merge_try(Partition& partition, const Partition& other) {
  const auto time_rank = [](const Partition& tried) {
    return std::pair(tried.timed.status() != TaskStatus::failed, tried.ms);
  };
  if (time_rank(other) > time_rank(partition)) {
    partition.timed = other.timed;
    partition.ms = other.ms;
  }
  const auto data_rank = [](const Partition& tried) {
    const TaskRef task = tried.measured;
    return std::pair(tried.succeeded(), task ? task[Metric::shuffle_read_bytes] + task[Metric::input_bytes] : -1);
  };
  if (data_rank(other) > data_rank(partition)) partition.measured = other.measured;
  partition.memory_deaths = static_cast<std::uint16_t>(partition.memory_deaths + other.memory_deaths);
  partition.heap_errors = static_cast<std::uint16_t>(partition.heap_errors + other.heap_errors);
}

}  // namespace

std::vector<Partition> partitions_of(const Run& run, const RunStage& stage) {
  std::vector<Partition> partitions;
  partitions.reserve(static_cast<std::size_t>(stage.tasks_run));
  for (const StageAttempt& attempt : stage.attempts) {
    for (std::uint32_t row = 0; row < attempt.tasks.size(); ++row) {
      // A stage that completed has no task left to run: such a task's end was dropped, and its time is unknown.
      if (attempt.tasks.status(row) == TaskStatus::running && attempt.status == StageStatus::complete) continue;
      partitions.push_back(partition_of_try({&attempt, row}, run.app().failures));
    }
  }
  std::ranges::stable_sort(partitions, {}, &Partition::id);
  std::size_t kept = 0;
  for (const Partition& partition : partitions) {
    if (kept > 0 && partitions[kept - 1].id == partition.id) merge_try(partitions[kept - 1], partition);
    else partitions[kept++] = partition;
  }
  partitions.resize(kept);
  return partitions;
}

Amounts amounts_of(std::span<const Partition> partitions, Metric metric) {
  Amounts amounts;
  amounts.reserve(partitions.size());
  for (const Partition& partition : partitions) {
    const TaskRef task = partition.measured;
    amounts.push_back(task && task.attempt->tasks.reports(metric, task.row) ? task[metric] : unknown_amount);
  }
  return amounts;
}

Amounts amounts_of(std::span<const Partition> partitions, const RunStage& stage, NodeId node, SqlMetric metric) {
  const std::vector<std::int64_t> ids = stage.plan->accumulators(node, metric);
  Amounts amounts;
  amounts.reserve(partitions.size());
  bool any_logged = false;
  for (const Partition& partition : partitions) {
    double& amount = amounts.emplace_back(partition.succeeded() ? 0 : unknown_amount);
    if (!partition.succeeded()) continue;
    for (const std::int64_t id : ids) {
      const StageAccumulator* accumulator = partition.measured.attempt->find_accumulator(id);
      if (accumulator == nullptr || accumulator->per_task.empty()) continue;
      any_logged = true;
      amount += std::max(0.0, real(accumulator->per_task[partition.measured.row]));
    }
  }
  return any_logged ? amounts : Amounts();
}

double typical_amount(Amounts amounts) {
  std::erase_if(amounts, [](double amount) { return amount < 0; });
  return typical_of(std::move(amounts));
}

double total_amount(const Amounts& amounts) {
  double total = 0;
  for (const double amount : amounts) total += std::max(0.0, amount);
  return total;
}

}  // namespace skewscope
