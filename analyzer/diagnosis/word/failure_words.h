// The sentences of the rules about work that failed or was done twice.
#pragma once

#include "analyzer/diagnosis/explain/failed_work.h"
#include "analyzer/diagnosis/explain/lost_executors.h"
#include "analyzer/diagnosis/finding.h"

namespace skewscope {

void word_failed_work(const Run& run, const Found<FailedWork>& found, Finding& finding);
void word_retry_waste(const Run& run, const Found<RetriedWork>& found, Finding& finding);
void word_speculation_waste(const Run& run, const Found<LostRaces>& found, Finding& finding);
void word_lost_executors(const Run& run, const Found<ExecutorLosses>& found, Finding& finding);

// The kind of the fix that quotes Spark's own advice, which is its explanation.
constexpr std::string_view suggestion_kind = "spark-suggestion";
// How the title of a stopped run's finding starts.
constexpr std::string_view stopped_run_words = "The run was stopped";

// As named(), but uncut.
std::string quoted_whole(std::string_view line);
// Each does nothing where the error has none.
void add_suggestion(const ErrorParts& error, Finding& finding);
void add_place(const std::optional<CodePlace>& place, Finding& finding);

}  // namespace skewscope
