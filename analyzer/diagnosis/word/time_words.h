// The time account in words.
#pragma once

#include <string>

#include "analyzer/diagnosis/measure/time_account.h"

namespace skewscope {

struct TimeWords {
  std::string_view label;    // for a legend or a table
  std::string_view phrase;   // follows "went to"
  std::string_view meaning;  // a sentence
};

const TimeWords& words_for(TimeKind kind);
const TimeWords& words_for(DriverPhase phase);
const TimeWords& words_for(Resource resource);

// "Of its 24.9 s, 46% went to stragglers' tails, 30% to work and 23% to the driver."
std::string where_time_went(const TimeAccount& account);

}  // namespace skewscope
