// The times when no stage was open, and what the driver was in the middle of.
#pragma once

#include "analyzer/diagnosis/measure/activity.h"
#include "analyzer/diagnosis/measure/time_account.h"

namespace skewscope {

std::vector<DriverPause> driver_pauses(const Application& app, const Activity& activity);

// The time of the jobs that are gone counts as the driver's.
bool lacks_jobs(const Application& app);

}  // namespace skewscope
