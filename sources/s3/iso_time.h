// Times as AWS writes them.
#pragma once

#include <cstdint>
#include <cstring>
#include <ctime>
#include <optional>
#include <string>

namespace skewscope {

// "2026-12-06T02:00:00.000Z" or "2026-12-06T03:00:00+01:00", in whole seconds since the epoch.
inline std::optional<std::int64_t> parse_iso_seconds(const std::string& text) {
  std::tm fields{};
  std::tm zone{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (rest == nullptr || strptime(rest + std::strspn(rest, ".0123456789"), "%z", &zone) == nullptr) return std::nullopt;
  return timegm(&fields) - zone.tm_gmtoff;
}

}  // namespace skewscope
