// Cures as sentences and code.
#pragma once

#include "analyzer/diagnosis/advise/cure.h"
#include "analyzer/diagnosis/word/code/script.h"

namespace skewscope {

// `lost_ms` is what the skew cost its stage.
Fix fix_for(const SkewCase& skew, const Cure& cure, double lost_ms);

// The query that shows the hot keys; nothing when no key is known.
std::optional<Fix> census_for(const SkewCase& skew);

// Only for a stage with a plan.
CodeTarget code_target(const Run& run, const RunStage& stage);

// "NULL", "the empty string", "`-1`"
std::string placeholder_in_words(const Placeholder& placeholder);

// The table that the skewed rows come from, between backticks.
std::string skewed_table(const SkewCase& skew);

}  // namespace skewscope
