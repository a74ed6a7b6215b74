// Stages whose tasks are too large, too small, too few, or too many for the cluster.
#pragma once

#include "analyzer/diagnosis/explain/inquiry.h"

namespace skewscope {

// What a stage's tasks read, from shuffles and files together.
double bytes_read_by(const RunStage& stage);

// A whole number of waves, so that the last one is full.
double in_full_waves(double tasks, double slots);

struct SpillFacts {
  // What the sizes of the tasks say about a large key.
  enum class Sizes : std::uint8_t { even, uneven, unclear };

  double spilled_tasks = 0;
  Sizes sizes = Sizes::unclear;
  double largest_ratio = 0;  // the largest task's input over the median
};

struct TinyTaskFacts {
  double overhead_ms = 0;  // of each task
  double needed_tasks = 0;
};

struct FewPartitionFacts {
  double free_share = 0;  // of the slots, while the stage ran
  double median_rows = 0;
};

struct FewCoreFacts {
  double larger_slots = 0;  // on which the loss was replayed
};

std::vector<Found<SpillFacts>> explain_spill(const Inquiry& inquiry);
std::vector<Found<TinyTaskFacts>> explain_tiny_tasks(const Inquiry& inquiry);
std::vector<Found<FewPartitionFacts>> explain_few_partitions(const Inquiry& inquiry);
std::vector<Found<FewCoreFacts>> explain_too_few_cores(const Inquiry& inquiry);

}  // namespace skewscope
