// The report that people read, worst first.
#pragma once

#include "analyzer/diagnosis/analysis.h"
#include "analyzer/report/document.h"

namespace skewscope {

struct ReadableOptions {
  // Otherwise: the worst findings and stages, with code for each finding's first fix alone.
  bool everything = false;
  std::string language = "pyspark";  // of the code, where a fix has it in several
  // A run without a warning gets its notes by title, and no table. `everything` comes first.
  bool one_screen_if_calm = false;
};

Document readable_report(const Application& app, const Analysis& analysis, const ReadableOptions& options = {});

}  // namespace skewscope
