// The fixes for each kind of operator. fixes_for() chooses among them.
#pragma once

#include "analyzer/diagnosis/fixes/skew_case.h"

namespace skewscope {

std::vector<Fix> join_fixes(const SkewCase& skew);
std::optional<Fix> aqe_fix(const SkewCase& skew);
std::vector<Fix> window_fixes(const SkewCase& skew);
std::vector<Fix> aggregate_fixes(const SkewCase& skew);
std::vector<Fix> repartition_fixes(const SkewCase& skew);
std::vector<Fix> scan_fixes(const SkewCase& skew);

// For a window or aggregate whose hot key is a placeholder.
std::optional<Fix> exclude_placeholder_fix(const SkewCase& skew);

// "About 40% of `events` has NULL for a key, which is a fault in the data to fix upstream."
std::string data_quality_note(const SkewCase& skew);

}  // namespace skewscope
