// The finding about many small actions.
#pragma once

#include "analyzer/diagnosis/explain/loops.h"
#include "analyzer/diagnosis/finding.h"

namespace skewscope {

void word_many_actions(const Run& run, const Found<ActionLoop>& found, Finding& finding);

}  // namespace skewscope
