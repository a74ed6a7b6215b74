// Data that a run read or computed more than once.
#pragma once

#include "analyzer/diagnosis/explain/inquiry.h"
#include "analyzer/diagnosis/measure/actions.h"
#include "analyzer/diagnosis/measure/repeats.h"

namespace skewscope {

struct RepeatedWork {
  Repeat top;                      // the one that holds most of the others' results: what to keep
  std::vector<ActionRef> actions;  // that do it, the first one included
  double times = 0;                // that it is done
  double read_bytes = 0;           // from storage, each time
  double kept_bytes = 0;           // an estimate of its result's size; zero where the log does not tell
  bool is_worth_keeping = true;    // storing its rows costs much less than making them again
};

std::vector<Found<RepeatedWork>> explain_repeated_work(const Inquiry& inquiry);

}  // namespace skewscope
