// Arithmetic for estimates. They are made in doubles, which no number in a damaged log can overflow.
#pragma once

#include <algorithm>
#include <concepts>
#include <numeric>
#include <span>
#include <vector>

namespace skewscope {

constexpr double kib = 1024;
constexpr double mib = kib * kib;
constexpr double gib = kib * mib;

template <std::integral Whole>
constexpr double real(Whole number) {
  return static_cast<double>(number);
}

inline double sum_of(std::span<const double> values) { return std::reduce(values.begin(), values.end()); }

// Zero when the whole is.
inline double share_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

// Spark's median; but among a handful the lower one, so that of two tasks the smaller is ordinary. Zero for none.
inline double typical_of(std::vector<double> values) {
  if (values.empty()) return 0;
  // As for most metrics of most stages, which selecting would take far longer to show.
  if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) return values.front();
  constexpr std::ptrdiff_t handful = 10;
  const auto middle = values.begin() + ((std::ssize(values) - (std::ssize(values) <= handful ? 1 : 0)) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

// How much time the spans cover together.
inline double covered_ms(std::vector<std::pair<double, double>> spans) {
  std::ranges::sort(spans);
  double total_ms = 0;
  double covered_to_ms = spans.empty() ? 0 : spans.front().first;
  for (const auto& [start_ms, end_ms] : spans) {
    total_ms += std::max(0.0, end_ms - std::max(start_ms, covered_to_ms));
    covered_to_ms = std::max(covered_to_ms, end_ms);
  }
  return total_ms;
}

// Task time as a fixed cost plus a cost for each row or byte.
struct TaskCost {
  double fixed_ms = 0;
  double per_unit_ms = 0;

  // The line through an ordinary task and a heavy one.
  static TaskCost through(double light_load, double light_ms, double heavy_load, double heavy_ms) {
    const double slope = std::max(0.0, share_of(heavy_ms - light_ms, heavy_load - light_load));
    const double fixed_ms = std::clamp(light_ms - (slope * light_load), 0.0, std::max(heavy_ms, 0.0));
    return {fixed_ms, share_of(heavy_ms - fixed_ms, heavy_load)};
  }
};

}  // namespace skewscope
