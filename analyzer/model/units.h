// Quantities as people read them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "analyzer/model/metrics.h"

namespace skewscope {

constexpr double ms_per_hour = 3'600'000;

std::string human_bytes(double bytes);  // "3.7 MiB"
std::string human_time(double ms);      // "840 ms", "13.2 s", "4 min 10 s", "2 h 5 min"
std::string human_count(double count);  // "463,856"
std::string human_share(double share);  // "42%"
std::string human_ratio(double ratio);  // "34×", "4.8×"
std::string human_value(double value, Unit unit);

// "1 task", "12 tasks".
std::string counted(double count, std::string_view noun);

// "a", "a and b", "a, b and c"; past max_items, "a, b and 4 more".
std::string human_list(std::span<const std::string> items, std::size_t max_items = 4);

// Estimates are computed in doubles, and reported in whole numbers.
std::int64_t rounded(double value);

}  // namespace skewscope
