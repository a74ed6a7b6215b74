#include "server/api/spark/metric_text.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace skewscope::spark_api {
namespace {

// Java rounds a tie up, where C rounds it to even.
std::string with_decimals(double value, int decimals) {
  const double scale = std::pow(10, decimals);
  return fmt::format("{:.{}f}", std::round(value * scale) / scale, decimals);
}

std::string grouped_text(std::int64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t at = text.size(); at > 3;) text.insert(at -= 3, ",");
  return text;
}

// Spark moves to the next unit at two of it.
std::string size_text(std::int64_t bytes) {
  constexpr auto units = std::to_array<std::string_view>({"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"});
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 2048; ++unit) size /= 1024;
  return fmt::format("{} {}", with_decimals(size, 1), units.at(unit));
}

// Spark divides in single precision.
std::string duration_text(std::int64_t ms) {
  constexpr std::int64_t second_ms = 1000;
  constexpr std::int64_t minute_ms = 60 * second_ms;
  constexpr std::int64_t hour_ms = 60 * minute_ms;
  const auto in_units = [&](std::int64_t unit_ms) { return static_cast<float>(ms) / static_cast<float>(unit_ms); };
  if (ms < second_ms) return fmt::format("{} ms", ms);
  if (ms < minute_ms) return with_decimals(in_units(second_ms), 1) + " s";
  if (ms < hour_ms) return with_decimals(in_units(minute_ms), 1) + " m";
  return with_decimals(in_units(hour_ms), 2) + " h";
}

std::string nanoseconds_text(std::int64_t ns) { return duration_text(ns / 1'000'000); }

// Averages are logged in tenths.
std::string average_text(std::int64_t tenths) {
  return tenths % 10 == 0 ? grouped_text(tenths / 10) : fmt::format("{}.{}", grouped_text(tenths / 10), tenths % 10);
}

using FormatValue = std::string (*)(std::int64_t);

FormatValue format_for(std::string_view metric_type) {
  if (metric_type == "size") return size_text;
  if (metric_type == "timing") return duration_text;
  if (metric_type == "nsTiming") return nanoseconds_text;
  return metric_type == "average" ? average_text : nullptr;
}

}  // namespace

std::string metric_text(const SqlMetricValue& value, std::string_view metric_type) {
  const FormatValue text_of = format_for(metric_type);
  if (text_of == nullptr) return grouped_text(value.total);
  if (value.count <= 1) return text_of(value.total);

  const std::string source = value.max_stage_id < 0 ? "driver"
                                                    : fmt::format("stage {}.{}: task {}", value.max_stage_id,
                                                                  value.max_attempt_id, value.max_task_id);
  const std::string spread =
      fmt::format("({}, {}, {} ({}))", text_of(value.min), text_of(value.median), text_of(value.max), source);
  constexpr std::string_view legend = "(min, med, max (stageId: taskId))";
  return metric_type == "average" ? fmt::format("{}:\n{}", legend, spread)
                                  : fmt::format("total {}\n{} {}", legend, text_of(value.total), spread);
}

}  // namespace skewscope::spark_api
