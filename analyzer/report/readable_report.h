// The report that people read, worst first.
#pragma once

#include "analyzer/diagnosis/analysis.h"
#include "analyzer/report/document.h"

namespace skewscope {

struct ReadableOptions {
  // Otherwise: the worst findings and stages, with code for each finding's first fix alone.
  bool everything = false;
  std::string language = "pyspark";  // of the code, where a fix has it in several
};

Document readable_report(const Application& app, const Analysis& analysis, const ReadableOptions& options = {});

}  // namespace skewscope
