#include "analyzer/model/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace skewscope {

std::int64_t rounded(double value) {
  constexpr double max_value = 9e18;
  return std::isnan(value) ? 0 : std::llround(std::clamp(value, -max_value, max_value));
}

std::string human_bytes(double bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; unit + 1 < units.size() && bytes >= 1023.5; ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 || bytes >= 99.95 ? 0 : 1, units[unit]);
}

std::string human_time(double ms) {
  if (ms < 999.5) return fmt::format("{:.0f} ms", ms);
  if (ms < 59'950) return fmt::format("{:.1f} s", ms / 1000);
  const std::int64_t seconds = rounded(ms / 1000);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  const std::int64_t minutes = rounded(ms / 60'000);
  return fmt::format("{} h {} min", minutes / 60, minutes % 60);
}

std::string human_count(double count) {
  std::string digits = std::to_string(rounded(count));
  const std::size_t first = digits.starts_with('-') ? 1 : 0;
  for (std::size_t at = digits.size(); at > first + 3;) digits.insert(at -= 3, ",");
  return digits;
}

std::string human_share(double share) {
  return fmt::format("{:.{}f}%", share * 100, share > 0 && share < 0.0095 ? 1 : 0);
}

std::string human_ratio(double ratio) {
  return (ratio < 9.95 ? fmt::format("{:.1f}", ratio) : human_count(ratio)) + "×";
}

std::string human_value(double value, Unit unit) {
  switch (unit) {
    case Unit::bytes:
      return human_bytes(value);
    case Unit::milliseconds:
      return human_time(value);
    case Unit::nanoseconds:
      return human_time(value / 1e6);
    default:
      return human_count(value);
  }
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{} {}{}", human_count(count), noun, rounded(count) == 1 ? "" : "s");
}

std::string human_list(std::span<const std::string> items, std::size_t max_items) {
  const std::size_t shown = items.size() > max_items ? max_items - 1 : items.size();
  std::string text;
  for (std::size_t at = 0; at < shown; ++at) {
    if (at > 0) text += at + 1 == items.size() ? " and " : ", ";
    text += items[at];
  }
  return shown < items.size() ? fmt::format("{} and {} more", text, items.size() - shown) : text;
}

}  // namespace skewscope
