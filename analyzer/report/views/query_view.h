// One SQL execution, with its final plan as a tree of the operators that do something.
#pragma once

#include "analyzer/report/views/viewed_run.h"

namespace skewscope {

void write_query_view(JsonWriter& json, const ViewedRun& run, const Query& query);

}  // namespace skewscope
