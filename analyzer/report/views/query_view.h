// One SQL execution, with its final plan as a tree of the operators that do something.
#pragma once

#include "analyzer/report/views/viewed_run.h"

namespace skewscope {

void write_query_view(JsonWriter& json, const ViewedRun& run, const Query& query);

// The same tree as indented lines, with each operator's rows, times and stages. Minor operators are left out.
std::string plan_as_lines(const ViewedRun& run, const Query& query, std::size_t max_lines);

}  // namespace skewscope
