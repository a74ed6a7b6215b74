// Python functions that take much of their stages' time.
#pragma once

#include "analyzer/diagnosis/explain/inquiry.h"
#include "analyzer/diagnosis/measure/python_calls.h"

namespace skewscope {

std::vector<Found<PythonCall>> explain_python_functions(const Inquiry& inquiry);

}  // namespace skewscope
