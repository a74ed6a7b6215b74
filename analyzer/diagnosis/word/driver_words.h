// The finding about the driver's time.
#pragma once

#include "analyzer/diagnosis/explain/driver_time.h"
#include "analyzer/diagnosis/finding.h"

namespace skewscope {

void word_driver_time(const Run& run, const Found<DriverTime>& found, Finding& finding);

}  // namespace skewscope
