// Scans and writes that spend their time on opening files.
#pragma once

#include "analyzer/diagnosis/explain/inquiry.h"

namespace skewscope {

struct SmallFiles {
  NodeId node = no_node;
  double count = 0;
  double bytes = 0;
  double enough = 0;              // how many files of a good size would hold them
  bool several_per_task = false;  // as when each task writes into every folder of a partitioned table
};

std::vector<Found<SmallFiles>> explain_small_files_read(const Inquiry& inquiry);
std::vector<Found<SmallFiles>> explain_small_files_written(const Inquiry& inquiry);

}  // namespace skewscope
