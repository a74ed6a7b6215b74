// The time account as blocks of a readable report.
#pragma once

#include "analyzer/diagnosis/analysis.h"
#include "analyzer/report/document.h"

namespace skewscope {

// A line for each kind, the largest first, and one for the cores.
void add_time_account(Document& document, const Analysis& analysis);

// The queries, stages and operators that took most: a table of each, or only a line for the first of each.
void add_spenders(Document& document, const Analysis& analysis, bool in_tables);

}  // namespace skewscope
