// What has become of a run: the one word that every list and page shows for it.
#pragma once

#include "analyzer/diagnosis/analysis.h"

namespace skewscope {

// The first three are those of RunOutcome, which is all that a log says by itself. The others need a watch over it.
enum class RunState : std::uint8_t { succeeded, failed, incomplete, running, abandoned };

constexpr std::array<std::string_view, 5> run_state_names = {"succeeded", "failed", "incomplete", "running",
                                                             "abandoned"};

constexpr RunState state_of(RunOutcome outcome) { return static_cast<RunState>(outcome); }

}  // namespace skewscope
