// Which queries, stages and operators took most of a run.
#pragma once

#include "analyzer/diagnosis/measure/run.h"
#include "analyzer/diagnosis/measure/time_account.h"

namespace skewscope {

// Fills in the account's three lists from its stages and pauses.
void name_spenders(const Run& run, TimeAccount& account);

}  // namespace skewscope
