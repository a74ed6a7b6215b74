// Whether one side of a join could be broadcast.
#pragma once

#include <optional>
#include <string>

#include "analyzer/diagnosis/measure/run.h"

namespace skewscope {

struct BroadcastFit {
  double bytes = 0;  // as Spark's rows, uncompressed
  double rows = 0;
  double other_broadcasts_bytes = 0;
  double heap_bytes = 0;  // the smaller of the driver's and an executor's
  bool fits = false;

  // Collecting it on the driver, building the hash table and sending it.
  double cost_ms() const;
  // Its size, and the memory that it takes beside the query's other broadcasts.
  std::string in_words() const;
};

// Of the input that a shuffle carries. Nothing when the log lacks its size.
std::optional<BroadcastFit> broadcast_fit(const Run& run, const PlanIndex& plan, NodeId exchange);
BroadcastFit broadcast_fit(const Run& run, const PlanIndex& plan, double bytes, double rows);

}  // namespace skewscope
