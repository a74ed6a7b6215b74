// A run's tables. Their cells read from the run, which has to outlive them.
#pragma once

#include "analyzer/report/views/table.h"
#include "analyzer/report/views/viewed_run.h"

namespace skewscope {

PagedTable job_table(const ViewedRun& run);
PagedTable stage_table(const ViewedRun& run);
PagedTable executor_table(const ViewedRun& run);
PagedTable query_table(const ViewedRun& run);
PagedTable task_table(const ViewedRun& run, const StageAttempt& stage);

}  // namespace skewscope
