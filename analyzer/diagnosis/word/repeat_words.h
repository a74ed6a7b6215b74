// The finding about repeated work.
#pragma once

#include "analyzer/diagnosis/explain/repeated_work.h"
#include "analyzer/diagnosis/finding.h"

namespace skewscope {

void word_repeated_work(const Run& run, const Found<RepeatedWork>& found, Finding& finding);

}  // namespace skewscope
