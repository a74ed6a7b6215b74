// Time in which the driver worked alone, by what it was in the middle of.
#pragma once

#include "analyzer/diagnosis/explain/inquiry.h"

namespace skewscope {

struct DriverTime {
  TimeByPhase phases;                               // of the pauses that count
  DriverPhase main = DriverPhase::between_actions;  // the greatest of those
  double pauses = 0;                                // in that phase
  DriverPause longest;                              // of them
  bool is_one_pause = false;                        // it is much of its phase, so there is one place to look

  // Of the query that the longest pause lies in.
  double plan_nodes = 0;
  bool has_huge_plan = false;
  double files_read = 0;
  double files_written = 0;
  bool writes = false;
};

std::vector<Found<DriverTime>> explain_driver_time(const Inquiry& inquiry);

}  // namespace skewscope
