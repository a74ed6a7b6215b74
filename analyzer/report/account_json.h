// The time account in JSON.
#pragma once

#include "analyzer/diagnosis/analysis.h"
#include "analyzer/report/json_writer.h"

namespace skewscope {

// The fields timeAccount, unexplainedMs, coreHours, usedCoreHours, cost, currency and mostTime.
void write_account(JsonWriter& json, const Analysis& analysis);

// The field timeAccount, for one stage's part.
void write_stage_time(JsonWriter& json, const StageTime& time);

}  // namespace skewscope
