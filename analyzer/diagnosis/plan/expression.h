// Catalyst's expressions as plans print them. Literals are not quoted there, so this reads structure only.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace skewscope {

// Splits at the commas outside any bracket.
std::vector<std::string_view> split_arguments(std::string_view text);

// The arguments of "name(a, b)", or with an empty name, of "[a, b]". Nothing for other text.
std::optional<std::vector<std::string_view>> arguments_of(std::string_view text, std::string_view name = {});

// "sum(amount#6L)" becomes "sum(amount)".
std::string without_ids(std::string_view text);

// One key of a join, a grouping or a partitioning.
struct Key {
  std::string text;                  // as printed, without ids
  std::vector<std::string> columns;  // the names in it
  std::string reference;             // "customer_id#5L", when the key is just that column, cast or not
  std::string cast_type;             // "bigint", when it is cast
  bool null_safe = false;            // compared with <=>

  bool is_column() const { return !reference.empty(); }
};

Key parse_key(std::string_view expression);

// Spark prints a null-safe key as two, coalesce(k, 0) and isnull(k); here it is one.
std::vector<Key> parse_keys(const std::vector<std::string_view>& expressions);

// The columns of the keys, in order and without repeats.
std::vector<std::string> columns_of(const std::vector<Key>& keys, const std::vector<Key>& more = {});

// Where "customer_id#5L" occurs in the text as a whole reference, or npos.
std::size_t find_reference(std::string_view text, std::string_view reference);

}  // namespace skewscope
