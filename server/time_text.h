// Times as other programs write them. All are milliseconds since the epoch.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace skewscope {

std::string spark_time_text(std::int64_t time_ms);  // "2026-02-10T16:42:40.123GMT"
std::string rfc3339_text(std::int64_t time_ms);     // "2026-02-10T16:42:40.123Z"

}  // namespace skewscope
