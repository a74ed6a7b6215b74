// Which stages are the same step in every run of a job.
#pragma once

#include <set>

#include "analyzer/diagnosis/analysis.h"

namespace skewscope {

// "left join events × customers on customer_id". Made from the operator, tables and keys, never from a label's words.
std::string step_key_of(const StageProfile& stage);
// Empty when the run has no such stage.
std::string step_key_of(const Application& app, const Analysis& analysis, StageKey stage);

// For people: the label without dates and counters.
std::string step_name_of(const StageProfile& stage);

// The keys of the steps whose stages, and the jobs that they ran for, all ended well.
std::set<std::string> finished_steps(const Application& app, const Analysis& analysis);

// The step itself, or the same with further keys, as after salting.
bool is_form_of_step(std::string_view key, std::string_view step);

}  // namespace skewscope
