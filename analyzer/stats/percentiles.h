// Percentiles as Spark computes them: element min(floor(q × n), n − 1) of the sorted values, never interpolated.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analyzer/model/stage.h"

namespace skewscope {

constexpr std::array<double, 5> quartiles = {0, 0.25, 0.5, 0.75, 1};

// Quantiles must be sorted and within [0, 1]. Reorders the values. All are zero when there are no values.
std::vector<std::int64_t> percentiles(std::vector<std::int64_t>& values, std::span<const double> quantiles);

std::int64_t percentile(std::vector<std::int64_t> values, double quantile);
inline std::int64_t median(std::vector<std::int64_t> values) { return percentile(std::move(values), 0.5); }

// Spark's taskSummary: over the successful tasks of one attempt, each metric sorted on its own.
struct TaskSummary {
  std::vector<double> quantiles;
  std::array<std::vector<std::int64_t>, metric_count> values;

  const std::vector<std::int64_t>& operator[](Metric metric) const { return values[index_of(metric)]; }
};

// Nothing when no task has succeeded. Sorts the quantiles, as Spark does.
std::optional<TaskSummary> summarise_tasks(const StageAttempt& stage, std::span<const double> quantiles = quartiles);

std::vector<std::uint32_t> successful_rows(const TaskTable& tasks);

// The values of those rows that reported the metric, in no particular order. No row may come twice.
std::vector<std::int64_t> values_of(const TaskTable& tasks, Metric metric, std::span<const std::uint32_t> rows);

// A quick test, which may miss a metric that is computed from others.
bool is_always_zero(const TaskTable& tasks, Metric metric);

// Over every task that Spark counts in a stage's totals: failed, killed and speculative ones too.
std::int64_t total_of(const StageAttempt& stage, Metric metric);

}  // namespace skewscope
