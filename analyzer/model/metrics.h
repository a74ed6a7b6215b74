// The catalogue of task metrics. It drives parsing, percentiles, storage and JSON.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace skewscope {

enum class Unit : std::uint8_t { count, bytes, milliseconds, nanoseconds };

// The object that holds a metric, in the log and in Spark's REST replies alike.
enum class MetricGroup : std::uint8_t { task, shuffle_read, shuffle_push, shuffle_write, input, output };

// Logged metrics come first, in the order Spark writes them; the derived ones follow.
enum class Metric : std::uint8_t {
  deserialize_ms,
  deserialize_cpu_ns,
  run_ms,
  cpu_ns,
  peak_memory_bytes,
  result_bytes,
  gc_ms,
  result_serialization_ms,
  memory_spill_bytes,
  disk_spill_bytes,
  remote_blocks,
  local_blocks,
  fetch_wait_ms,
  remote_bytes,
  remote_to_disk_bytes,
  local_bytes,
  shuffle_read_records,
  remote_requests_ms,
  corrupt_merged_chunks,
  merged_fallbacks,
  merged_remote_blocks,
  merged_local_blocks,
  merged_remote_chunks,
  merged_local_chunks,
  merged_remote_bytes,
  merged_local_bytes,
  merged_requests_ms,
  shuffle_write_bytes,
  shuffle_write_ns,
  shuffle_write_records,
  input_bytes,
  input_records,
  output_bytes,
  output_records,

  duration_ms,
  getting_result_ms,
  scheduler_delay_ms,
  shuffle_read_bytes,
  shuffle_blocks,
};

constexpr std::size_t index_of(Metric metric) { return static_cast<std::size_t>(metric); }
constexpr std::size_t logged_metric_count = index_of(Metric::duration_ms);
constexpr std::size_t metric_count = index_of(Metric::shuffle_blocks) + 1;

// One bit per logged metric.
using MetricSet = std::uint64_t;
constexpr MetricSet bit_of(Metric metric) { return MetricSet{1} << index_of(metric); }
constexpr MetricSet all_logged_metrics = (MetricSet{1} << logged_metric_count) - 1;

// A name is empty where Spark does not show the metric.
struct MetricSpec {
  Metric metric;
  MetricGroup group;
  Unit unit;
  std::string_view log_key;       // in an event's "Task Metrics"
  std::string_view summary_name;  // in taskSummary
  std::string_view task_name;     // in a task's taskMetrics
  std::string_view total_name;    // in a stage's totals
};

struct MetricGroupSpec {
  MetricGroup group;
  MetricGroup parent;
  std::string_view log_key;
  std::string_view summary_name;
  std::string_view task_name;
};

extern const std::array<MetricSpec, metric_count> metric_catalogue;
extern const std::array<MetricGroupSpec, 5> nested_metric_groups;

inline const MetricSpec& spec_of(Metric metric) { return metric_catalogue[index_of(metric)]; }

// An executor's memory and collector readings, logged by Spark 3.0 and later.
constexpr std::array<std::string_view, 23> executor_metric_names = {"JVMHeapMemory",
                                                                    "JVMOffHeapMemory",
                                                                    "OnHeapExecutionMemory",
                                                                    "OffHeapExecutionMemory",
                                                                    "OnHeapStorageMemory",
                                                                    "OffHeapStorageMemory",
                                                                    "OnHeapUnifiedMemory",
                                                                    "OffHeapUnifiedMemory",
                                                                    "DirectPoolMemory",
                                                                    "MappedPoolMemory",
                                                                    "ProcessTreeJVMVMemory",
                                                                    "ProcessTreeJVMRSSMemory",
                                                                    "ProcessTreePythonVMemory",
                                                                    "ProcessTreePythonRSSMemory",
                                                                    "ProcessTreeOtherVMemory",
                                                                    "ProcessTreeOtherRSSMemory",
                                                                    "MinorGCCount",
                                                                    "MinorGCTime",
                                                                    "MajorGCCount",
                                                                    "MajorGCTime",
                                                                    "TotalGCTime",
                                                                    "ConcurrentGCCount",
                                                                    "ConcurrentGCTime"};

// The positions in executor_metric_names that rules read.
enum class ExecutorMetric : std::uint8_t { heap_bytes = 0, unified_heap_bytes = 6, major_gc_ms = 19, total_gc_ms = 20 };

// The highest value seen of each executor metric: all zero when none was logged.
struct ExecutorPeaks {
  std::array<std::int64_t, executor_metric_names.size()> values{};

  std::int64_t operator[](ExecutorMetric metric) const { return values[static_cast<std::size_t>(metric)]; }
  bool any() const { return *this != ExecutorPeaks{}; }
  void raise_to(const ExecutorPeaks& other);

  bool operator==(const ExecutorPeaks&) const = default;
};

}  // namespace skewscope
