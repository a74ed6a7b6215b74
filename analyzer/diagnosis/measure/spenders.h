// Which queries, stages and operators took most of a run.
#pragma once

#include "analyzer/diagnosis/measure/time_account.h"
#include "analyzer/diagnosis/run.h"

namespace skewscope {

// Fills in the account's three lists from its stages and pauses.
void name_spenders(const Run& run, TimeAccount& account);

}  // namespace skewscope
