// Puts a held-up stage into words.
#pragma once

#include "analyzer/diagnosis/explain/held_up_stages.h"
#include "analyzer/diagnosis/word/findings.h"

namespace skewscope {

Finding holdup_finding(const Found<HoldupFacts>& found);

// The two halves of holdup_finding. `lost_ms` is the worst stage's own.
void word_data_skew(const SkewCase& skew, double lost_ms, Finding& finding);
void word_slow_tasks(const StageTasks& tasks, const Holdup& holdup, double lost_ms, Finding& finding);

// "one task", "3 tasks"
std::string culprits_in_words(const Holdup& holdup);
// "waited 7.0 s", as measured, where the culprits ran on alone; otherwise "lost about 2.1 s", as estimated.
std::string wait_in_words(const StageTasks& tasks, const Holdup& holdup, double lost_ms);
// Says why the time lost differs from the wait; empty when it hardly does.
std::string estimate_line(const StageTasks& tasks, const Holdup& holdup, double lost_ms);
// "Task 58 (partition 42) took 13.2 s; the median is 287 ms."
std::string worst_time_line(const StageTasks& tasks, const Holdup& holdup);
// "the median" where the stage's table has that same value; otherwise "an ordinary task".
bool is_tables_median(const StageTasks& tasks, Metric metric, double value);

// Why a stage was or was not flagged, in a sentence or two.
std::string standing_in_words(const StageStanding& standing);

}  // namespace skewscope
