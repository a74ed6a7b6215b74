// The views of a whole run. Each writes one value, whose size does not grow with the number of stages or tasks.
#pragma once

#include "analyzer/report/views/viewed_run.h"

namespace skewscope {

void write_overview(JsonWriter& json, const ViewedRun& run);
void write_settings_view(JsonWriter& json, const ViewedRun& run);

// The stages and the use of cores within a period.
void write_timeline(JsonWriter& json, const ViewedRun& run, Period shown);

}  // namespace skewscope
