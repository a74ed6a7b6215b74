// A time in milliseconds since the epoch as text, in UTC.
#pragma once

#include <array>
#include <chrono>
#include <ctime>
#include <string>

namespace skewscope {

// The format is strftime's.
inline std::string utc_text(std::int64_t time_ms, const char* format) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(std::chrono::milliseconds(time_ms)).count();
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

}  // namespace skewscope
