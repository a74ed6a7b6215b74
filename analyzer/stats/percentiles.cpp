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

// Whether the metric is its logged sources added up.
bool is_a_sum(Metric metric) { return sources_of(metric) != 0 && metric != Metric::scheduler_delay_ms; }

bool is_constant(const TaskTable& tasks, Metric metric) {
  if (metric == Metric::getting_result_ms) return tasks.column(TaskField::getting_result_ms).is_constant();
  for (MetricSet sources = sources_of(metric); sources != 0; sources &= sources - 1) {
    if (!tasks.column(static_cast<Metric>(std::countr_zero(sources))).is_constant()) return false;
  }
  return is_a_sum(metric);
}

}  // namespace

std::vector<std::int64_t> percentiles(std::vector<std::int64_t>& values, std::span<const double> quantiles) {
  if (values.empty()) return std::vector<std::int64_t>(quantiles.size());
  // The ends are taken first. As a wanted rank, an outlier would keep the buckets wide in every round.
  std::int64_t low = values.front();
  std::int64_t high = low;
  for (const std::int64_t value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  std::vector<std::int64_t> picked;
  picked.reserve(quantiles.size());
  std::vector<std::size_t> ranks;
  for (const double quantile : quantiles) {
    const std::size_t rank = rank_of(quantile, values.size());
    if (rank == 0) picked.push_back(low);
    else if (rank + 1 < values.size() && low < high) ranks.push_back(rank);
  }

  constexpr std::size_t min_values_to_count = 48;
  // One outlier can leave nearly all values in one bucket, so the counting goes on for as long as it helps.
  for (std::size_t before = SIZE_MAX;
       !ranks.empty() && values.size() >= min_values_to_count && values.size() < before;) {
    before = values.size();
    narrow_to_ranks(values, ranks);
  }

  auto unsorted = values.begin();
  for (const std::size_t rank : ranks) {
    const auto wanted = values.begin() + static_cast<std::ptrdiff_t>(rank);
    std::nth_element(unsorted, wanted, values.end());
    picked.push_back(*wanted);
    unsorted = wanted;
  }
  picked.resize(quantiles.size(), high);
  return picked;
}

std::int64_t percentile(std::vector<std::int64_t> values, double quantile) {
  return percentiles(values, {&quantile, 1}).front();
}

std::vector<std::uint32_t> successful_rows(const TaskTable& tasks) {
  std::vector<std::uint32_t> rows(tasks.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (rows.empty() || (tasks.column(TaskField::status).is_constant() && tasks.status(0) == TaskStatus::success))
    return rows;
  std::erase_if(rows, [&](std::uint32_t row) { return tasks.status(row) != TaskStatus::success; });

  return rows;
}

std::vector<std::int64_t> values_of(const TaskTable& tasks, Metric metric, std::span<const std::uint32_t> rows) {
  if (rows.empty()) return {};
  const bool all_alike = tasks.column(TaskField::missing).is_constant();
  if (all_alike && !tasks.reports(metric, 0)) return {};
  if (all_alike && rows.size() == tasks.size()) return tasks.values(metric);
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
  if (late.is_constant() && late[0] == 0 && is_a_sum(metric)) {
    for (MetricSet sources = sources_of(metric); sources != 0; sources &= sources - 1)
      total = saturating_add(total, tasks.column(static_cast<Metric>(std::countr_zero(sources))).saturated_sum());
    return total;
  }
  for (std::size_t row = 0; row < tasks.size(); ++row) {
    if (late[row] == 0) total = saturating_add(total, tasks.get(metric, row));
  }
  return total;
}

}  // namespace skewscope
