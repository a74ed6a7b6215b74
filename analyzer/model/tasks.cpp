#include "analyzer/model/tasks.h"

#include <algorithm>

namespace skewscope {
namespace {

std::vector<std::int64_t> added(const Column& first, const Column& second) {
  std::vector<std::int64_t> sums = first.values();
  std::ranges::transform(sums, second.values(), sums.begin(), std::plus());
  return sums;
}

}  // namespace

void TaskTable::push_back(const TaskRow& row) {
  columns.resize(task_field_count + logged_metric_count);
  auto next = columns.begin();
  for (const std::int64_t value : row.fields) (next++)->push_back(value);
  for (const std::int64_t value : row.metrics) (next++)->push_back(value);
}

MetricSet sources_of(Metric metric) {
  switch (metric) {
    case Metric::duration_ms:
    case Metric::getting_result_ms:
      return 0;
    case Metric::scheduler_delay_ms:
      return bit_of(Metric::run_ms);
    case Metric::shuffle_read_bytes:
      return bit_of(Metric::local_bytes) | bit_of(Metric::remote_bytes);
    case Metric::shuffle_blocks:
      return bit_of(Metric::local_blocks) | bit_of(Metric::remote_blocks);
    default:
      return bit_of(metric);
  }
}

bool TaskTable::reports(Metric metric, std::size_t row) const {
  return (static_cast<MetricSet>(get(TaskField::missing, row)) & sources_of(metric)) == 0;
}

[[gnu::flatten]] std::vector<std::int64_t> TaskTable::values(Metric metric) const {
  if (index_of(metric) < logged_metric_count) return column(metric).values();
  if (metric == Metric::duration_ms) return column(TaskField::duration_ms).values();
  if (metric == Metric::getting_result_ms) return column(TaskField::getting_result_ms).values();
  if (metric == Metric::shuffle_read_bytes) return added(column(Metric::local_bytes), column(Metric::remote_bytes));
  if (metric == Metric::shuffle_blocks) return added(column(Metric::local_blocks), column(Metric::remote_blocks));
  std::vector<std::int64_t> all(size());
  for (std::size_t row = 0; row < all.size(); ++row) all[row] = derive(metric, row);
  return all;
}

std::int64_t TaskTable::derive(Metric metric, std::size_t row) const {
  switch (metric) {
    case Metric::duration_ms:
      return get(TaskField::duration_ms, row);
    case Metric::getting_result_ms:
      return get(TaskField::getting_result_ms, row);
    case Metric::shuffle_read_bytes:
      return column(Metric::local_bytes)[row] + column(Metric::remote_bytes)[row];
    case Metric::shuffle_blocks:
      return column(Metric::local_blocks)[row] + column(Metric::remote_blocks)[row];
    default: {
      if (!reports(Metric::run_ms, row)) return 0;
      const std::int64_t accounted_ms = column(Metric::run_ms)[row] + column(Metric::deserialize_ms)[row] +
                                        column(Metric::result_serialization_ms)[row] +
                                        get(TaskField::getting_result_ms, row);
      return std::max<std::int64_t>(0, get(TaskField::duration_ms, row) - accounted_ms);
    }
  }
}

}  // namespace skewscope
