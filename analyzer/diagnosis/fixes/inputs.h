// A plan's inputs and keys as pieces of code.
#pragma once

#include "analyzer/diagnosis/fixes/script.h"
#include "analyzer/diagnosis/fixes/skew_case.h"

namespace skewscope {

// The rows that come out of a node. A table that is read as it is gets read; for anything else the script names a
// DataFrame for the user to supply, because reading the table would silently lose the filters and steps in between.
// `role` ends the sentence "the rows that ...".
Frame input_frame(Script& script, const PlanIndex& plan, NodeId node, std::string_view role);

// The columns that hold the keys. The script asks the user to add a key that is computed.
std::vector<std::string> key_columns_in(Script& script, const std::vector<Key>& keys, std::string_view whose = "");

Expressions sql_names(const std::vector<std::string>& columns);

// True, and never NULL, on the rows whose key is the placeholder.
std::string holds_placeholder(const std::vector<std::string>& columns, const Placeholder& placeholder);

// "NULL", "the empty string", "`-1`"
std::string placeholder_in_words(const Placeholder& placeholder);

// A whole number below `salts` that is the same whenever a task is retried.
std::string salt_expression(const PlanIndex& plan, NodeId input, std::int64_t salts);

// The most frequent keys as the columns hot_0, hot_1..., with their hot_rows and any further aggregates.
struct HotKeys {
  Frame frame;
  std::vector<std::string> columns;  // all of the frame's

  // A join's condition for rows with those keys.
  static std::string match(const std::vector<std::string>& key_columns, std::string_view equals = "<=>",
                           std::string_view stem = "hot");
};

HotKeys hot_keys_of(Script& script, const Frame& rows, const std::vector<std::string>& key_columns, std::int64_t count,
                    const std::vector<std::pair<std::string, std::string>>& aggregates_and_names = {});

// How many keys to treat as hot: one for each culprit, and as many again in case two share a partition.
std::int64_t hot_key_count(const SkewCase& skew);

}  // namespace skewscope
