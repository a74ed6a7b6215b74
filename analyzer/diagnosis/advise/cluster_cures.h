// The settings that end a wait, and the smaller cluster that would do.
#pragma once

#include "analyzer/diagnosis/explain/waiting.h"

namespace skewscope {

// Empty where dynamic allocation is off, or is not why the stage waited.
Settings allocation_settings(const Run& run, const ExecutorWait& wait);

// Empty where the reason is unknown, or a resource profile sets the share of a GPU.
Settings queue_settings(const Run& run, const QueuedTasks& queue);

struct SmallerCluster : IdleCores {
  double half_ms = 0;  // the run, replayed on half the slots
  bool scales = false;
};

// Nothing where half the executors would be much slower.
std::vector<Found<SmallerCluster>> advise_smaller_cluster(const Inquiry& inquiry);

}  // namespace skewscope
