// The values that stand in for a missing key, and the reducers that Spark sends them to.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace skewscope {

struct KeyColumn {
  std::string type;  // Spark's name for it; empty when unknown
  bool nullable = true;
  bool null_safe = false;               // joined with <=>, which changes the hash
  std::optional<std::string> fallback;  // the literal of a coalesce() in the key
};

// Both ends included.
struct ReducerRange {
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::int64_t partitions = 0;
  double likeliest = static_cast<double>(first + last) / 2;
};

// What it takes to tell whether a counted key is the one in a hot partition.
struct HotPartition {
  struct Column {
    std::vector<std::string> names;  // any of which a census may use
    std::string type;                // as it is hashed; empty when the log does not tell
  };

  ReducerRange reducers;
  std::vector<Column> columns;
};

struct Placeholder {
  std::string text;                   // "NULL", "-1", "" or "unknown"
  std::vector<std::string> literals;  // in SQL, one for each key column
  std::int64_t reducer = 0;
  bool is_type_guessed = false;
  std::vector<std::string> rivals;  // other placeholders that land in the range too
  double coincidence = 0;           // the chance that an ordinary hot key would be taken for some placeholder

  bool is_null() const { return literals.front() == "NULL"; }
};

// The placeholder that lands in the range, unless a match would too likely be chance.
// A composite key is tried with the same placeholder in every column.
std::optional<Placeholder> placeholder_in(const std::vector<KeyColumn>& key, const ReducerRange& range);

}  // namespace skewscope
