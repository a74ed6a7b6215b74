// Which reducer is hot, and so which key, also when AQE has renumbered the tasks. docs/diagnosis.md has the method.
#pragma once

#include <optional>

#include "analyzer/diagnosis/explain/keys/placeholders.h"
#include "analyzer/diagnosis/explain/skew_site.h"

namespace skewscope {

// Nothing when the log cannot narrow it down.
std::optional<ReducerRange> hot_reducers(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site);

// A join can use a user's shuffle on fewer columns than it compares, and then its keys' hash says nothing.
bool is_shuffled_by_keys(const PlanIndex& plan, const SkewSite& site);

std::optional<Placeholder> find_hot_key(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site);

// The first and last position of the pieces that AQE cut the worst partition into: both its own if it was not cut.
std::pair<std::size_t, std::size_t> pieces_of_worst(const StageTasks& tasks, const Holdup& holdup,
                                                    const SkewSite& site);

}  // namespace skewscope
