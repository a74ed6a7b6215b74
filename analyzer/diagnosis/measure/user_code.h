// The traces of the user's own code in a log: call stacks, tracebacks, query contexts and descriptions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/model/application.h"

namespace skewscope {

struct CodePlace {
  std::string path;  // as logged
  std::int64_t line = 0;
  std::string function;  // empty where unknown, as is the source
  std::string source;

  // "job.py:6"
  std::string file_and_line() const;
};

// Where an error was raised: by its Python traceback, its query context, or its stack's first frame of the user's.
std::optional<CodePlace> place_in_error(std::string_view error);
// Where the action or transformation was called.
std::optional<CodePlace> place_of(const StageAttempt& stage, const Query* query);
std::optional<CodePlace> place_of(const Query& query);

// What its author knows a job or query by: its own description, its SQL, or a notebook cell's action.
// Empty for Spark's own call sites, and for a cell of which only the preamble was logged.
std::string_view telling_part_of(std::string_view description);
// The same on one short line.
std::string title_in(std::string_view description);

// For a stage that has no plan to be named by.
std::string plain_name_of(const StageAttempt& stage);

}  // namespace skewscope
