// A stream that does not keep up, as sentences.
#pragma once

#include "analyzer/diagnosis/explain/stream_lag.h"
#include "analyzer/diagnosis/finding.h"

namespace skewscope {

void word_stream_lag(const Run& run, const Found<StreamLag>& found, Finding& finding);

}  // namespace skewscope
