#include "server/api/census_json.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "analyzer/error.h"

namespace skewscope {
namespace {

using JsonElement = simdjson::dom::element;
using MaybeElement = simdjson::simdjson_result<JsonElement>;

void require_of_census(bool holds, std::string_view field, std::string_view wanted) {
  if (!holds) throw Error(ErrorKind::usage, fmt::format("{} must be {}", field, wanted));
}

template <class T>
T census_value(MaybeElement element, std::string_view field, std::string_view wanted) {
  T value{};
  require_of_census(element.get(value) == simdjson::SUCCESS, field, wanted);
  return value;
}

std::string census_name(MaybeElement element, std::string_view field) {
  constexpr std::size_t max_name_length = 255;
  const auto name = census_value<std::string_view>(element, field, "text");
  require_of_census(!name.empty() && name.size() <= max_name_length, field, "1 to 255 bytes long");
  return std::string(name);
}

std::vector<std::string> census_names(MaybeElement element, std::string_view field) {
  std::vector<std::string> names;
  for (JsonElement item : census_value<simdjson::dom::array>(element, field, "a list"))
    names.push_back(census_name(JsonElement(item), field));
  return names;
}

std::int64_t census_count(MaybeElement element, std::string_view field) {
  const auto count = census_value<std::int64_t>(element, field, "a whole number");
  require_of_census(count >= 0, field, "zero or more");
  return count;
}

KeyLiteral key_literal_of(JsonElement value) {
  if (value.is_null()) return {};
  if (value.is_string()) return {KeyLiteral::Kind::text, std::string(value.get_string().value())};
  require_of_census(value.is_number() || value.is_bool(), "top[].key", "a list of text, numbers, booleans or nulls");
  return {value.is_bool() ? KeyLiteral::Kind::boolean : KeyLiteral::Kind::number, simdjson::minify(value)};
}

void read_top_keys(MaybeElement element, Census& census) {
  std::int64_t uncounted_rows = census.total_rows;
  for (JsonElement item : census_value<simdjson::dom::array>(element, "top", "a list")) {
    KeyCount& key = census.top.emplace_back();
    for (JsonElement value : census_value<simdjson::dom::array>(item["key"], "top[].key", "a list"))
      key.values.push_back(key_literal_of(value));
    require_of_census(key.values.size() == census.columns.size(), "top[].key", "a value for each column");
    key.rows = census_count(item["rows"], "top[].rows");
    uncounted_rows -= key.rows;
    require_of_census(key.rows > 0 && uncounted_rows >= 0, "top[].rows", "above zero, and together within totalRows");
  }
  constexpr std::size_t max_top_keys = 1000;
  require_of_census(census.top.size() <= max_top_keys, "top", "at most 1,000 keys");
  std::ranges::stable_sort(census.top, std::greater(), &KeyCount::rows);
}

}  // namespace

Census parse_census(const std::string& body) {
  simdjson::dom::parser parser;
  const auto fields = census_value<simdjson::dom::object>(parser.parse(body), "the body", "a JSON object");
  Census census{.table = census_name(fields["table"], "table"),
                .columns = census_names(fields["columns"], "columns"),
                .total_rows = census_count(fields["totalRows"], "totalRows")};
  constexpr std::size_t max_columns = 16;
  require_of_census(!census.columns.empty() && census.columns.size() <= max_columns, "columns", "1 to 16 names");
  for (const auto [name, value] : fields) {
    if (name == "types") {
      census.types = census_names(JsonElement(value), name);
      require_of_census(census.types.size() == census.columns.size(), name, "a type for each column");
    } else if (name == "partitions") {
      census.partitions = census_count(JsonElement(value), name);
      require_of_census(census.partitions > 0, name, "above zero");
    } else if (name != "table" && name != "columns" && name != "totalRows" && name != "top") {
      throw Error(ErrorKind::usage, fmt::format("a census has no field {}", name));
    }
  }
  read_top_keys(fields["top"], census);
  return census;
}

}  // namespace skewscope
