// The memory that an executor was given, with the defaults of its cluster manager.
#pragma once

#include "analyzer/diagnosis/spark_settings.h"

namespace skewscope {

namespace setting {
constexpr std::string_view memory_overhead = "spark.executor.memoryOverhead";
constexpr std::string_view python_memory = "spark.executor.pyspark.memory";
constexpr std::string_view off_heap_size = "spark.memory.offHeap.size";
}  // namespace setting

enum class ClusterManager : std::uint8_t { local, standalone, containers, databricks };

// In bytes, and zero for what it does not have.
struct MemoryLayout {
  ClusterManager manager = ClusterManager::containers;
  double heap = 0;
  double overhead = 0;
  double off_heap = 0;
  double python = 0;  // for all its workers together

  double container() const { return heap + overhead + off_heap + python; }
};

MemoryLayout memory_layout_of(const SparkSettings& settings);

// Zero when the log holds no reading.
double peak_heap_bytes(const Application& app, bool of_driver);

}  // namespace skewscope
