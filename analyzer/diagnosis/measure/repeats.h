// Stages that read or computed what an earlier stage already had.
// Each action prunes other columns and renames others, so plans are not compared as text. Two parts are the same when
// the same operators, over the same source, gave the same numbers of rows at every step.
#pragma once

#include "analyzer/diagnosis/measure/run.h"

namespace skewscope {

struct Repeat {
  enum class Kind : std::uint8_t {
    computation,  // a join, grouping, window or function, with all below it
    read,         // a scan and its filters
    rdd,
    python_rdd,  // PySpark fuses an RDD's steps anew for each action, so only their input is known to be the same
    sampling,    // a sort computes its input once more, to choose its ranges
    inference,   // files were read through to learn their schema
  };

  Kind kind = Kind::computation;
  const RunStage* stage = nullptr;  // whose time would be saved
  const RunStage* other = nullptr;  // that did the same, and would remain
  NodeId node = no_node;            // the top of the repeated part, in the plan of `stage`
  double rows = 0;                  // that the part gives; zero where the log does not tell
  double task_ms = 0;               // that the part takes
};

// In the order of their stages. Streams and caches are left out.
std::vector<Repeat> find_repeats(const Run& run);

// The part of the account that would go with a repeat.
double repeated_ms(const Run& run, const Repeat& repeat);

}  // namespace skewscope
