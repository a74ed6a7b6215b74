// The Python functions that a stage calls, and the time that its tasks spent on them.
#pragma once

#include "analyzer/diagnosis/measure/run.h"

namespace skewscope {

struct PythonCall {
  enum class Style : std::uint8_t {
    rows,     // a UDF or UDTF, called for each row
    batches,  // a pandas or Arrow UDF, or mapInPandas
    groups,   // applyInPandas, and aggregates and windows in pandas
    rdd,
  };

  Style style = Style::rows;
  NodeId node = no_node;
  std::vector<std::string> names;  // of all the stage's functions, that node's first
  double rows = 0;
  double task_ms = 0;
  bool is_timed = false;          // by Spark. Otherwise it is the time that nothing else explains
  bool follows_jvm_work = false;  // a join, grouping or window feeds it within the stage
};

// The stage's slowest; nothing where it ran no Python.
std::optional<PythonCall> python_call_in(const Run& run, const RunStage& stage);

// The functions in a node's text, where a call ends in an id: "utm_source(url#13)#45".
std::vector<std::string> python_names_in(std::string_view text);

}  // namespace skewscope
