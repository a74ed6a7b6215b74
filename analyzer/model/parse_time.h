// Reading times as other programs write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace skewscope {

// Milliseconds since the epoch, from Spark's form or RFC 3339's, with GMT, UTC, Z or an offset as its zone, or from a
// date alone.
std::optional<std::int64_t> parse_time(const std::string& text);

}  // namespace skewscope
