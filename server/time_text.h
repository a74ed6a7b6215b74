// Times as other programs write them. All are milliseconds since the epoch.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace skewscope {

std::string spark_time_text(std::int64_t time_ms);  // "2026-02-10T16:42:40.123GMT"
std::string rfc3339_text(std::int64_t time_ms);     // "2026-02-10T16:42:40.123Z"

// Spark's form or RFC 3339's, with GMT, UTC, Z or an offset as its zone, or a date alone.
std::optional<std::int64_t> parse_time(const std::string& text);

}  // namespace skewscope
