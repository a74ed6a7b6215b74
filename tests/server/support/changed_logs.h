// The fixtures' logs as other runs.
#pragma once

#include <string>

namespace skewscope::test {

// The run under another id, that many days later, and under another name if one is given, as JSON text.
std::string rerun_of(const std::string& run, const std::string& id, int days_later = 0, const std::string& name = {});

}  // namespace skewscope::test
