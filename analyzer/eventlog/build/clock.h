// Notices times that cannot be true, as when the driver's clock was set during the run.
#pragma once

#include "analyzer/model/application.h"

namespace skewscope {

// Reports such times as damage, and mends the run's own start and end where they are the wrong ones. Jobs, stages and
// tasks keep their logged times, as in the History Server. `end_is_logged` is false when the end is only the latest
// time.
void check_clock(Application& app, bool end_is_logged);

}  // namespace skewscope
