// The findings about the number and size of a stage's tasks.
#pragma once

#include "analyzer/diagnosis/explain/task_sizes.h"
#include "analyzer/diagnosis/finding.h"

namespace skewscope {

Fix partition_count_fix(const Run& run, const RunStage& stage, double wanted_tasks);

void word_spill(const Run& run, const Found<SpillFacts>& found, Finding& finding);
void word_tiny_tasks(const Run& run, const Found<TinyTaskFacts>& found, Finding& finding);
void word_few_partitions(const Run& run, const Found<FewPartitionFacts>& found, Finding& finding);
void word_too_few_cores(const Run& run, const Found<FewCoreFacts>& found, Finding& finding);

}  // namespace skewscope
