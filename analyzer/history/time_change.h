// Which part of the time account grew or shrank from one run to another.
#pragma once

#include "analyzer/diagnosis/word/time_words.h"
#include "analyzer/history/outline.h"

namespace skewscope {

struct TimeChange {
  TimeKind kind = TimeKind::driver;
  std::string_view part;  // of the driver's time or the work; empty for the kind as a whole
  TimeWords words;
  std::int64_t before_ms = 0;
  std::int64_t after_ms = 0;

  std::int64_t added_ms() const { return after_ms - before_ms; }
};

// Each kind, followed by its parts, leaving out what is zero in both. Empty while either outline has no account.
std::vector<TimeChange> time_changes(const Outline& before, const Outline& after);

// "The time that went to stragglers' tails grew most, from 210 ms to 9.4 s." Empty when nothing changed much.
std::string largest_time_change(std::span<const TimeChange> changes);

}  // namespace skewscope
