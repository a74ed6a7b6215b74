// What the process tells its caller.
#pragma once

namespace skewscope {

constexpr int exit_ok = 0;
constexpr int exit_condition_met = 1;  // --fail-on
constexpr int exit_bad_input = 2;

}  // namespace skewscope
