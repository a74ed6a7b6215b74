// Which reducer is hot, and so which key, also when AQE has renumbered the tasks. docs/diagnosis.md has the method.
#pragma once

#include <optional>

#include "analyzer/diagnosis/causes/culprit.h"
#include "analyzer/diagnosis/keys/placeholders.h"

namespace skewscope {

// Nothing when the log cannot narrow it down.
std::optional<ReducerRange> hot_reducers(const StageTasks& tasks, const Holdup& holdup, const Culprit& culprit);

std::optional<Placeholder> find_hot_key(const StageTasks& tasks, const Holdup& holdup, const Culprit& culprit);

// The first and last position of the pieces that AQE cut the worst partition into: both its own if it was not cut.
std::pair<std::size_t, std::size_t> pieces_of_worst(const StageTasks& tasks, const Holdup& holdup,
                                                    const Culprit& culprit);

}  // namespace skewscope
