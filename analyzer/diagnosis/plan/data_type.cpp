#include "analyzer/diagnosis/plan/data_type.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// The type with which the text begins.
std::string_view leading_type(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '<' || text[at] == '(') ++depth;
    if (text[at] == '>' || text[at] == ')') --depth;
    if (depth < 0 || (depth == 0 && text[at] == ',')) return text.substr(0, at);
  }
  return {};
}

bool matches_whole(std::string_view text, const RE2& pattern) {
  return RE2::FullMatch(re2::StringPiece(text.data(), text.size()), pattern);
}

}  // namespace

std::string_view field_type(std::string_view struct_type, std::string_view field) {
  if (!struct_type.starts_with("struct<")) return {};
  const std::string wanted = lower_case(field);
  std::string_view in_other_case;
  for (std::string_view rest = after(struct_type, "<"); contains(rest, ":");) {
    const std::string_view name = before(rest, ":");
    const std::string_view type = leading_type(after(rest, ":"));
    if (type.empty()) break;
    if (name == field) return type;
    if (name.size() == field.size() && lower_case(name) == wanted) in_other_case = type;
    rest.remove_prefix(name.size() + type.size() + 2);
  }
  return in_other_case;
}

std::string_view subscript_type(std::string_view container) {
  if (container.starts_with("array<")) return "int";
  return container.starts_with("map<") ? leading_type(after(container, "<")) : "";
}

std::string_view element_type(std::string_view container) {
  if (container.starts_with("array<")) return leading_type(after(container, "<"));
  const std::string_view key = subscript_type(container);
  return key.empty() ? key : leading_type(after(container, "<").substr(key.size() + 1));
}

int integer_rank(std::string_view type) {
  constexpr auto types = std::to_array<std::string_view>({"tinyint", "smallint", "int", "bigint"});
  const auto* const found = std::ranges::find(types, type);
  return found == types.end() ? 0 : static_cast<int>(found - types.begin()) + 1;
}

bool reads_as_integer(std::string_view text) {
  static const RE2 pattern(R"(0|-?[1-9]\d{0,18})");
  return matches_whole(text, pattern);
}

bool reads_as_number(std::string_view text) {
  static const RE2 pattern(R"(-?(0|[1-9]\d*)(\.\d+)?(E[-+]?\d+)?|NaN|-?Infinity)");
  return matches_whole(text, pattern);
}

bool reads_as_date(std::string_view text) {
  static const RE2 pattern(R"(\d{4}-\d\d-\d\d)");
  return matches_whole(text, pattern);
}

bool reads_as_timestamp(std::string_view text) {
  static const RE2 pattern(R"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?)");
  return matches_whole(text, pattern);
}

bool reads_as_interval(std::string_view text) {
  static const RE2 pattern(R"(INTERVAL '[-\d :.]+' [A-Z]+( TO [A-Z]+)?)");
  return matches_whole(text, pattern);
}

bool can_only_be_text(std::string_view literal) {
  // Booleans and NULL; bytes; arrays, structs and maps; intervals; times of day, and dates beyond four digits.
  static const RE2 others(R"((?s)true|false|null|0x[0-9A-F]*|\[.*\]|.*keys: .*|INTERVAL .*|[-+]?\d+[-: ][-\d: .a-z]+)");
  return !reads_as_number(literal) && !matches_whole(literal, others);
}

}  // namespace skewscope
