// Too little memory on the executors or the driver, or far too much.
#pragma once

#include <variant>

#include "analyzer/diagnosis/explain/failures.h"

namespace skewscope {

struct MemoryDeaths {
  Shortage shortage = Shortage::heap;
  double tasks = 0;
  double executors = 0;
  double redone_tasks = 0;               // that failed or ran again in consequence
  const TaskFailure* example = nullptr;  // null when only idle executors died
  std::string_view exit_reason;
};

struct UnusedHeap {
  bool of_driver = false;
  double peak_bytes = 0;
  double heap_bytes = 0;
};

struct LargeResults {
  double bytes = 0;
  bool broke_limit = false;
};

struct ExhaustedDriver {
  const Query* query = nullptr;
};

using ExecutorMemory = std::variant<MemoryDeaths, UnusedHeap>;
using DriverMemory = std::variant<LargeResults, ExhaustedDriver, UnusedHeap>;

std::vector<Found<ExecutorMemory>> explain_executor_memory(const Inquiry& inquiry);
std::vector<Found<DriverMemory>> explain_driver_memory(const Inquiry& inquiry);

struct GcPressure {
  double share = 0;  // of the task time of the stages that it hit
  double worst_share = 0;
};

std::vector<Found<GcPressure>> explain_gc_pressure(const Inquiry& inquiry);

}  // namespace skewscope
