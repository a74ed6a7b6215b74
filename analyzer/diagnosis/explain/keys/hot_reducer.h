// Which reducer is hot, and so which key, also when AQE has renumbered the tasks. docs/diagnosis.md has the method.
// A position is that of a large partition in StageTasks::partitions.
#pragma once

#include <optional>

#include "analyzer/diagnosis/explain/keys/placeholders.h"
#include "analyzer/diagnosis/explain/skew_site.h"

namespace skewscope {

// Nothing when the log cannot narrow it down.
std::optional<ReducerRange> hot_reducers(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site,
                                         std::size_t position);

std::optional<Placeholder> find_hot_key(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site,
                                        std::size_t position);

struct OtherHotKey {
  std::size_t position = 0;
  Placeholder key;
};

// The placeholders among the next largest partitions.
std::vector<OtherHotKey> find_other_hot_keys(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site);

// Of the worst partition. Nothing for a key that a census cannot name.
std::optional<HotPartition> hot_partition_of(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site);

// The first and last position of the pieces that AQE cut a partition into: both its own if it was not cut.
std::pair<std::size_t, std::size_t> pieces_of(const StageTasks& tasks, const SkewSite& site, std::size_t position);

}  // namespace skewscope
