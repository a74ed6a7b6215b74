// The rules beyond held-up stages. rule.cpp gives each its id and options, and docs/rules its page.
#pragma once

#include <vector>

#include "analyzer/diagnosis/reporting.h"

namespace skewscope {

using Check = void(const Run&, const RuleOptions&, std::vector<Finding>&);

Check check_spill;
Check check_gc_pressure;
Check check_executor_memory;
Check check_driver_memory;
Check check_tiny_tasks;
Check check_few_partitions;
Check check_too_few_cores;
Check check_missed_broadcast;
Check check_large_broadcast;
Check check_nested_loop_join;
Check check_small_files_read;
Check check_small_files_written;
Check check_idle_cores;
Check check_driver_time;
Check check_retry_waste;
Check check_speculation_waste;
Check check_failed_stage;
Check check_lost_executor;

}  // namespace skewscope
