#include "server/time_text.h"

#include <fmt/core.h>

#include "analyzer/history/utc_text.h"

namespace skewscope {
namespace {

std::string time_text_with_zone(std::int64_t time_ms, std::string_view zone) {
  return fmt::format("{}.{:03}{}", utc_text(time_ms, "%Y-%m-%dT%H:%M:%S"), ((time_ms % 1000) + 1000) % 1000, zone);
}

}  // namespace

std::string spark_time_text(std::int64_t time_ms) { return time_text_with_zone(time_ms, "GMT"); }

std::string rfc3339_text(std::int64_t time_ms) { return time_text_with_zone(time_ms, "Z"); }

}  // namespace skewscope
