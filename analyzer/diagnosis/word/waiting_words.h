// The findings about waiting, and about idle cores.
#pragma once

#include "analyzer/diagnosis/advise/cluster_cures.h"
#include "analyzer/diagnosis/finding.h"

namespace skewscope {

void word_executor_wait(const Run& run, const Found<ExecutorWait>& found, Finding& finding);
void word_queued_tasks(const Run& run, const Found<QueuedTasks>& found, Finding& finding);
void word_idle_cores(const Run& run, const Found<SmallerCluster>& found, Finding& finding);

}  // namespace skewscope
