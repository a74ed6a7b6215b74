// The sentences that open a report. They read from the account, so time that no rule explains is still named.
#pragma once

#include "analyzer/diagnosis/analysis.h"

namespace skewscope {

// Of an analysis that has its outcome, ranked findings and account.
std::optional<UnexplainedTime> unexplained_time(const Analysis& analysis);
// Of one that also has its unexplained time.
std::string verdict_of(const Run& run, const Analysis& analysis);

}  // namespace skewscope
