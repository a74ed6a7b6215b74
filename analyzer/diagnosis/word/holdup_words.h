// Puts a held-up stage into words.
#pragma once

#include "analyzer/diagnosis/advise/forecast.h"
#include "analyzer/diagnosis/explain/holdup.h"

namespace skewscope {

// Each fills in all but the severity and the time lost. `waited_ms` is what this stage alone lost.
Finding explain_data_skew(const StageTasks& tasks, const Holdup& holdup, const Forecast& forecast, double waited_ms);
Finding explain_slow_tasks(const StageTasks& tasks, const Holdup& holdup, double waited_ms);

// "one task", "3 tasks"
std::string culprits_in_words(const Holdup& holdup);
// "Task 58 (partition 42) took 13.2 s; the median is 287 ms."
std::string worst_time_line(const StageTasks& tasks, const Holdup& holdup);

}  // namespace skewscope
