// The setting that gives a stage another number of tasks, which depends on what the stage reads.
#pragma once

#include "analyzer/diagnosis/reporting.h"

namespace skewscope {

Fix partition_count_fix(const Run& run, const RunStage& stage, double wanted_tasks);

// A whole number of waves, so that the last one is full.
double in_full_waves(double tasks, double slots);

// What a stage's tasks read, from shuffles and files together.
double bytes_read_by(const RunStage& stage);

}  // namespace skewscope
