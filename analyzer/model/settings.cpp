#include "analyzer/model/settings.h"

#include <charconv>
#include <cmath>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

std::string_view without_padding(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

template <class Number>
std::optional<Number> parse_whole(std::string_view padded) {
  const std::string_view text = without_padding(padded);
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_whole<std::int64_t>(text); }

std::optional<double> parse_real(std::string_view text) {
  const auto value = parse_whole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<bool> parse_boolean(std::string_view text) {
  text = without_padding(text);
  constexpr std::string_view longest = "false";
  const std::string word = text.size() <= longest.size() ? lower_case(text) : "";
  if (word == "true" || word == "false") return word == "true";
  return std::nullopt;
}

std::optional<std::int64_t> parse_byte_size(std::string_view text, std::int64_t bare_unit_bytes) {
  const std::string size = lower_case(without_padding(text));
  const std::size_t digits = std::min(size.find_first_not_of("-0123456789"), size.size());
  const auto number = parse_integer(std::string_view(size).substr(0, digits));
  const std::string_view suffix = std::string_view(size).substr(digits);

  std::int64_t unit_bytes = bare_unit_bytes;
  if (!suffix.empty()) {
    const std::size_t power = std::string_view("bkmgtp").find(suffix.front());
    if (power == std::string_view::npos || (suffix.size() > 1 && (power == 0 || suffix.substr(1) != "b")))
      return std::nullopt;
    unit_bytes = std::int64_t{1} << (10 * power);
  }
  std::int64_t bytes = 0;
  if (!number || __builtin_mul_overflow(*number, unit_bytes, &bytes)) return std::nullopt;
  return bytes;
}

SparkVersion SparkVersion::parse(std::string_view text) {
  SparkVersion version;
  const auto [dot, error] = std::from_chars(text.begin(), text.end(), version.major);
  if (error != std::errc{} || dot == text.end()) return {};
  std::from_chars(dot + 1, text.end(), version.minor);
  return version;
}

}  // namespace skewscope
