#include "analyzer/stats/percentiles.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace skewscope {
namespace {

std::size_t rank_of(double quantile, std::size_t count) {
  return std::min(static_cast<std::size_t>(quantile * static_cast<double>(count)), count - 1);
}

// Keeps only the values that share a histogram bucket with a wanted rank, and renumbers the ranks to match.
// Counting has no unpredictable branch, which makes it several times faster than selecting among all values.
void narrow_to_ranks(std::vector<std::int64_t>& values, std::vector<std::size_t>& ranks) {
  constexpr int bucket_bits = 8;
  std::int64_t low = values.front();
  std::int64_t high = low;
  for (const std::int64_t value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const auto offset_of = [low](std::int64_t value) {
    return static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(low);
  };
  const int shift = std::max(0, static_cast<int>(std::bit_width(offset_of(high))) - bucket_bits);

  std::array<std::uint32_t, 1U << bucket_bits> counts{};
  for (const std::int64_t value : values) ++counts[offset_of(value) >> shift];

  std::array<bool, counts.size()> wanted{};
  std::vector<std::int64_t> exact;
  std::size_t below = 0;
  std::size_t dropped = 0;
  auto rank = ranks.begin();
  for (std::size_t bucket = 0; rank != ranks.end(); ++bucket) {
    below += counts[bucket];
    for (; rank != ranks.end() && *rank < below; ++rank) {
      wanted[bucket] = true;
      *rank -= dropped;
      if (shift == 0) exact.push_back(low + static_cast<std::int64_t>(bucket));
    }
    if (!wanted[bucket]) dropped += counts[bucket];
  }
  if (shift == 0) {
    // Each bucket is one value, so the answers are known.
    values = std::move(exact);
    std::iota(ranks.begin(), ranks.end(), 0);
    return;
  }
  std::size_t kept = 0;
  for (const std::int64_t value : values) {
    values[kept] = value;
    kept += wanted[offset_of(value) >> shift] ? 1U : 0U;
  }
  values.resize(kept);
}

bool is_constant(const TaskTable& tasks, Metric metric) {
  if (index_of(metric) < logged_metric_count) return tasks.column(metric).is_constant();
  return metric == Metric::getting_result_ms && tasks.column(TaskField::getting_result_ms).is_constant();
}

}  // namespace

std::vector<std::int64_t> percentiles(std::vector<std::int64_t>& values, std::span<const double> quantiles) {
  if (values.empty()) return std::vector<std::int64_t>(quantiles.size());
  std::vector<std::size_t> ranks;
  ranks.reserve(quantiles.size());
  for (const double quantile : quantiles) ranks.push_back(rank_of(quantile, values.size()));

  constexpr std::size_t min_values_to_count = 48;
  if (values.size() >= min_values_to_count) narrow_to_ranks(values, ranks);

  std::vector<std::int64_t> picked;
  picked.reserve(ranks.size());
  auto unsorted = values.begin();
  for (const std::size_t rank : ranks) {
    const auto wanted = values.begin() + static_cast<std::ptrdiff_t>(rank);
    std::nth_element(unsorted, wanted, values.end());
    picked.push_back(*wanted);
    unsorted = wanted;
  }
  return picked;
}

std::int64_t percentile(std::vector<std::int64_t> values, double quantile) {
  return percentiles(values, {&quantile, 1}).front();
}

std::vector<std::uint32_t> successful_rows(const TaskTable& tasks) {
  std::vector<std::uint32_t> rows;
  rows.reserve(tasks.size());
  for (std::uint32_t row = 0; row < tasks.size(); ++row) {
    if (tasks.status(row) == TaskStatus::success) rows.push_back(row);
  }
  return rows;
}

std::vector<std::int64_t> values_of(const TaskTable& tasks, Metric metric, std::span<const std::uint32_t> rows) {
  if (rows.empty()) return {};
  const bool all_alike = tasks.column(TaskField::missing).is_constant();
  if (all_alike && !tasks.reports(metric, 0)) return {};
  std::vector<std::int64_t> values(rows.size());
  auto next = values.begin();
  for (const std::uint32_t row : rows) {
    if (all_alike || tasks.reports(metric, row)) *next++ = tasks.get(metric, row);
  }
  values.erase(next, values.end());
  return values;
}

std::optional<TaskSummary> summarise_tasks(const StageAttempt& stage, std::span<const double> quantiles) {
  const std::vector<std::uint32_t> rows = successful_rows(stage.tasks);
  if (rows.empty()) return std::nullopt;
  TaskSummary summary{.quantiles = {quantiles.begin(), quantiles.end()}, .values = {}};
  std::ranges::sort(summary.quantiles);
  for (const MetricSpec& spec : metric_catalogue) {
    if (spec.summary_name.empty()) continue;
    std::vector<std::int64_t>& row = summary.values[index_of(spec.metric)];
    if (is_constant(stage.tasks, spec.metric)) {
      row.assign(quantiles.size(), stage.tasks.get(spec.metric, 0));
    } else {
      std::vector<std::int64_t> values = values_of(stage.tasks, spec.metric, rows);
      row = percentiles(values, summary.quantiles);
    }
  }
  return summary;
}

std::int64_t total_of(const StageAttempt& stage, Metric metric) {
  const TaskTable& tasks = stage.tasks;
  if (tasks.size() == 0 || (is_constant(tasks, metric) && tasks.get(metric, 0) == 0)) return 0;
  const Column& late = tasks.column(TaskField::late);
  std::int64_t total = 0;
  for (std::size_t row = 0; row < tasks.size(); ++row) {
    if (late[row] == 0) total = saturating_add(total, tasks.get(metric, row));
  }
  return total;
}

}  // namespace skewscope
