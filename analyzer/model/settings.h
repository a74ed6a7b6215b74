// Spark's configuration as text, and its syntax for numbers and sizes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace skewscope {

using Settings = std::map<std::string, std::string, std::less<>>;

// Each gives nothing for text that Spark would reject.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);
std::optional<bool> parse_boolean(std::string_view text);
std::optional<std::int64_t> parse_byte_size(std::string_view text, std::int64_t bare_unit_bytes = 1);

// "3.3.0-amzn-0" is {3, 3}. Text without a version is {0, 0}.
struct SparkVersion {
  int major = 0;
  int minor = 0;

  static SparkVersion parse(std::string_view text);
  bool known() const { return major > 0; }

  bool operator==(const SparkVersion&) const = default;
  // An unknown version is taken for a current one.
  bool at_least(int wanted_major, int wanted_minor) const {
    return !known() || major > wanted_major || (major == wanted_major && minor >= wanted_minor);
  }
};

}  // namespace skewscope
