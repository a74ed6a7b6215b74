#include "server/time_text.h"

#include <fmt/core.h>

#include <ctime>

#include "analyzer/history/utc_text.h"
#include "analyzer/model/settings.h"

namespace skewscope {
namespace {

std::string time_text_with_zone(std::int64_t time_ms, std::string_view zone) {
  return fmt::format("{}.{:03}{}", utc_text(time_ms, "%Y-%m-%dT%H:%M:%S"), ((time_ms % 1000) + 1000) % 1000, zone);
}

}  // namespace

std::string spark_time_text(std::int64_t time_ms) { return time_text_with_zone(time_ms, "GMT"); }

std::string rfc3339_text(std::int64_t time_ms) { return time_text_with_zone(time_ms, "Z"); }

std::optional<std::int64_t> parse_time(const std::string& text) {
  std::tm fields{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%d", &fields);
  if (rest == nullptr) return std::nullopt;
  if (*rest == '\0') return timegm(&fields) * 1000;

  rest = strptime(rest, "T%H:%M:%S", &fields);
  if (rest == nullptr) return std::nullopt;
  std::string zone = rest;
  const std::size_t fraction_length = zone.starts_with('.') ? zone.find_first_not_of("0123456789", 1) : 0;
  const auto milliseconds = parse_integer((zone.substr(0, fraction_length) + "0000").substr(1, 3));
  zone.erase(0, fraction_length);
  if (zone.starts_with("GMT") || zone.starts_with("UTC")) zone = zone.size() == 3 ? "Z" : zone.substr(3);
  if (zone.starts_with(' ')) zone.front() = '+';  // a plus sign that the client did not escape
  std::tm offset{};
  rest = strptime(zone.c_str(), "%z", &offset);
  if (!milliseconds || rest == nullptr || *rest != '\0') return std::nullopt;
  return ((timegm(&fields) - offset.tm_gmtoff) * 1000) + *milliseconds;
}

}  // namespace skewscope
