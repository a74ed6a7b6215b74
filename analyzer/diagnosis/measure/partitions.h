// A stage's partitions: the tries at each one merged, across retries, speculation and stage attempts.
#pragma once

#include <vector>

#include "analyzer/diagnosis/measure/run.h"

namespace skewscope {

struct TaskRef {
  const StageAttempt* attempt = nullptr;
  std::uint32_t row = 0;

  explicit operator bool() const { return attempt != nullptr; }
  std::int64_t operator[](TaskField field) const { return attempt->tasks.get(field, row); }
  double operator[](Metric metric) const { return real(attempt->tasks.get(metric, row)); }
  TaskStatus status() const { return attempt->tasks.status(row); }
  double launch_ms() const { return real((*this)[TaskField::launch_ms]); }
  double end_ms() const { return launch_ms() + (*this)[Metric::duration_ms]; }
};

struct Partition {
  std::int64_t id = 0;
  double ms = 0;
  TaskRef timed;     // the longest try; one that failed only if all did
  TaskRef measured;  // the try that succeeded, or else the one that read most; empty when none has metrics
  std::uint16_t memory_deaths = 0;
  std::uint16_t heap_errors = 0;  // those of them that the task itself threw

  bool succeeded = false;
};

// In the order of their ids.
std::vector<Partition> partitions_of(const Run& run, const RunStage& stage);

// One value for each partition; negative where the log does not give it.
using Amounts = std::vector<double>;
constexpr double unknown_amount = -1;

Amounts amounts_of(std::span<const Partition> partitions, Metric metric);
// Empty when the stage's tasks logged no such metric of that node.
Amounts amounts_of(std::span<const Partition> partitions, const RunStage& stage, NodeId node, SqlMetric metric);

// Of the known ones.
double typical_amount(Amounts amounts);
double total_amount(const Amounts& amounts);

}  // namespace skewscope
