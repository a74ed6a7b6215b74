// Each partition's load, in and out, as far as the log tells.
#pragma once

#include <array>

#include "analyzer/diagnosis/explain/holdup.h"

namespace skewscope {

struct InputLoads {
  Load rows;
  Load bytes;

  // Rows say more than bytes, which compress well when they share a key, unless the bytes are far more uneven.
  const Load& more_uneven_at(std::size_t position) const;
};

InputLoads input_loads(const StageTasks& tasks);

// Each join's and explode's rows from the bottom up, so that the first to multiply them comes first; then the stage's.
std::vector<Load> output_loads(const StageTasks& tasks);

// What the stages before this one wrote for it.
double written_for(const RunStage& stage, bool in_rows);

// The most bytes that AQE would merge into one of this stage's tasks, so that a larger task is a single reducer.
// Nothing where it merged none.
std::optional<double> merged_size_limit(const StageTasks& tasks, const Load& bytes);

// How many partitions the stage's shuffle has before AQE merges any.
double reducers_of(const StageTasks& tasks);

}  // namespace skewscope
