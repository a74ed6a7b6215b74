#include "analyzer/diagnosis/measure/memory_layout.h"

#include <algorithm>

#include "analyzer/stats/estimates.h"

namespace skewscope {
namespace {

ClusterManager manager_of(const SparkSettings& settings) {
  if (settings.is_databricks()) return ClusterManager::databricks;
  if (settings.is_local()) return ClusterManager::local;
  const std::string_view master = settings.text("spark.master");
  return master.starts_with("spark://") || master.starts_with("local-cluster") ? ClusterManager::standalone
                                                                               : ClusterManager::containers;
}

double overhead_factor_of(const SparkSettings& settings) {
  const bool on_kubernetes = settings.text("spark.master").starts_with("k8s");
  // The second for YARN is EMR's.
  for (const std::string_view key :
       {"spark.executor.memoryOverheadFactor",
        on_kubernetes ? "spark.kubernetes.memoryOverheadFactor" : "spark.yarn.executor.memoryOverheadFactor"}) {
    if (const double factor = settings.number(key); factor > 0) return factor;
  }
  // Spark's defaults. The larger comes only with a submission in cluster mode, which also sets this type.
  constexpr double jvm_factor = 0.1;
  constexpr double non_jvm_factor = 0.4;
  const std::string_view type = settings.text("spark.kubernetes.resource.type");
  return on_kubernetes && (type == "python" || type == "r") ? non_jvm_factor : jvm_factor;
}

double overhead_of(const SparkSettings& settings, double heap) {
  const auto set_bytes = [&](std::string_view key) { return parse_byte_size(settings.text(key), 1 << 20); };
  for (const std::string_view key :
       {setting::memory_overhead, std::string_view("spark.yarn.executor.memoryOverhead")}) {
    if (const auto bytes = set_bytes(key)) return real(*bytes);
  }
  constexpr std::int64_t default_least_bytes = std::int64_t{384} << 20;
  return std::max(real(set_bytes("spark.executor.minMemoryOverhead").value_or(default_least_bytes)),
                  overhead_factor_of(settings) * heap);
}

}  // namespace

MemoryLayout memory_layout_of(const SparkSettings& settings) {
  MemoryLayout layout{
      .manager = manager_of(settings),
      .heap = settings.bytes(settings.task_heap_key()),
      .off_heap = settings.flag("spark.memory.offHeap.enabled") ? settings.bytes(setting::off_heap_size) : 0,
      .python = settings.bytes(setting::python_memory)};
  if (layout.manager == ClusterManager::containers) layout.overhead = overhead_of(settings, layout.heap);
  return layout;
}

double peak_heap_bytes(const Application& app, bool of_driver) {
  double peak = 0;
  for (const Executor& executor : app.executors) {
    if ((executor.id == "driver") == of_driver) peak = std::max(peak, real(executor.peaks[ExecutorMetric::heap_bytes]));
  }
  return peak;
}

}  // namespace skewscope
