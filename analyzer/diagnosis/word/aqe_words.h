// What AQE did, or why it did nothing, in words.
#pragma once

#include "analyzer/diagnosis/explain/skew_case.h"

namespace skewscope {

std::string aqe_explanation(const SkewCase& skew);

// "not split: full outer join"
std::string decision_in_words(const Run& run, const JoinOutcome& outcome);

}  // namespace skewscope
