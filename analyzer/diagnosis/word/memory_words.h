// The sentences of the rules about memory.
#pragma once

#include "analyzer/diagnosis/explain/memory.h"
#include "analyzer/diagnosis/finding.h"

namespace skewscope {

void word_executor_memory(const Run& run, const Found<ExecutorMemory>& found, Finding& finding);
void word_driver_memory(const Run& run, const Found<DriverMemory>& found, Finding& finding);
void word_gc_pressure(const Run& run, const Found<GcPressure>& found, Finding& finding);

Fix fix_for_shortage(const Run& run, Shortage shortage);

}  // namespace skewscope
