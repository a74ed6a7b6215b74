// Gives a made run a plan with the values of its metrics.
#pragma once

#include <string_view>

#include "analyzer/model/application.h"

namespace skewscope::test {

// The lines are a MadePlan's. Each may end with " @ 1000" for its rows out, or with " @ metric=5; another=7".
// It becomes a new query, which the last stage ran unless `is_command`.
void add_measured_plan(Application& app, std::string_view lines, bool is_command = false);

}  // namespace skewscope::test
