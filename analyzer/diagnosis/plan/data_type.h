// Spark's data types, as a schema prints them: "bigint", "struct<id:int,tags:map<string,int>>". Empty means unknown.
#pragma once

#include <string_view>

namespace skewscope {

// Empty when the struct has no such field. Spark ignores the case of names.
std::string_view field_type(std::string_view struct_type, std::string_view field);
// What stands between the square brackets: an array's int, or a map's key.
std::string_view subscript_type(std::string_view container);
std::string_view element_type(std::string_view container);

// 1 for a tinyint, up to 4 for a bigint; 0 for any other type.
int integer_rank(std::string_view type);
inline bool is_decimal(std::string_view type) { return type.starts_with("decimal"); }
inline bool is_floating(std::string_view type) { return type == "double" || type == "float"; }
inline bool is_text(std::string_view type) {
  return type == "string" || type.starts_with("varchar") || type.starts_with("char");
}

// Whether the text could be a date, a number or another value that is no string.
bool reads_as_integer(std::string_view text);
bool reads_as_number(std::string_view text);
bool reads_as_date(std::string_view text);
bool reads_as_timestamp(std::string_view text);
bool reads_as_interval(std::string_view text);
bool can_only_be_text(std::string_view literal);

}  // namespace skewscope
