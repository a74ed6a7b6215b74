// The finding about a slow Python function.
#pragma once

#include "analyzer/diagnosis/explain/python_functions.h"
#include "analyzer/diagnosis/finding.h"

namespace skewscope {

void word_python_function(const Run& run, const Found<PythonCall>& found, Finding& finding);

}  // namespace skewscope
