// A count of a table's commonest keys, made by a Spark job. With it, a hot partition's key can be named.
#pragma once

#include "analyzer/history/signals.h"

namespace skewscope {

constexpr std::string_view census_topic = "census";

// One column's value, as JSON gave it.
struct KeyLiteral {
  enum class Kind : std::uint8_t { null, text, number, boolean };

  Kind kind = Kind::null;
  std::string text;
};

struct KeyCount {
  std::vector<KeyLiteral> values;  // one for each column
  std::int64_t rows = 0;
};

struct Census {
  std::string table;
  std::vector<std::string> columns;
  std::vector<std::string> types;  // Spark's names, one for each column; empty when not given
  std::int64_t total_rows = 0;
  std::int64_t partitions = 200;  // of the shuffle that the keys go through
  std::vector<KeyCount> top;      // the commonest first
  std::int64_t taken_ms = 0;

  // "events (customer_id)". A later census of the same subject replaces this one.
  std::string subject() const;
  double share_of(const KeyCount& key) const { return static_cast<double>(key.rows) / static_cast<double>(total_rows); }
};

// Those with at least that share of the rows.
std::span<const KeyCount> hot_keys_of(const Census& census, double min_share);

// The salts that make the hottest key's pieces no larger than an ordinary partition; 1 when no key is hot.
std::int64_t salt_count_for(const Census& census, double min_share);

std::optional<Signal> census_signal(const Census& census, double min_share);

// "42", "NULL", "'eu'" or "(42, 'eu')".
std::string key_text(const KeyCount& key);

struct NamedKey {
  const Census* census = nullptr;
  const KeyCount* key = nullptr;
  std::int64_t partition = 0;
};

// The commonest counted key that Spark hashes to the finding's hot partition, if it is common enough to fill it
// and of a table that the step reads.
std::optional<NamedKey> name_hot_key(const Finding& finding, std::span<const Census> censuses);

// Writes that key into the finding. Gives the sentence that names it, or else nothing.
std::string add_key_name(Finding& finding, std::span<const Census> censuses);

}  // namespace skewscope
