// How to give a stage another number of tasks, which depends on what the stage reads.
#pragma once

#include "analyzer/diagnosis/explain/task_sizes.h"

namespace skewscope {

struct PartitionCount {
  // What decides the number.
  enum class Lever : std::uint8_t { rdd, coalesce, jdbc, kafka, source, splits, repartition, checkpoint, shuffle };

  Lever lever = Lever::shuffle;
  double tasks = 0;
  Settings settings;
  double file_bytes = 0;         // of splits
  bool aqe_would_merge = false;  // of a shuffle, were it on
};

PartitionCount advise_partition_count(const Run& run, const RunStage& stage, double wanted_tasks);

// Enough tasks that each one's rows fit in memory.
double tasks_without_spill(const Run& run, const RunStage& stage, const SpillFacts& spill);

}  // namespace skewscope
