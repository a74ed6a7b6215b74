#include "analyzer/diagnosis/advise/memory_sizes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analyzer/model/text.h"
#include "analyzer/stats/estimates.h"

namespace skewscope {
namespace {

// A death shows only that there was too little. Doubling finds enough in the fewest failed runs.
constexpr double growth_after_death = 2;

// In steps of half a gibibyte.
Settings sized(std::string_view key, double bytes) {
  const double halves = std::max(1.0, std::ceil(2 * bytes / gib));
  return {{std::string(key),
           std::fmod(halves, 2) == 0 ? fmt::format("{:.0f}g", halves / 2) : fmt::format("{:.0f}m", halves * 512)}};
}

Settings fewer_tasks_per_gpu(const SparkSettings& settings) {
  constexpr std::string_view rapids_key = "spark.rapids.sql.concurrentGpuTasks";
  if (contains(settings.text("spark.plugins"), "com.nvidia.spark"))
    return settings.number(rapids_key) == 1
               ? Settings()
               : Settings{{std::string(rapids_key),
                           fmt::format("{:.0f}",
                                       std::max(1.0, std::floor(settings.number(rapids_key) / growth_after_death)))}};
  constexpr std::string_view share_key = "spark.task.resource.gpu.amount";
  const double share = settings.number(share_key);
  if (share <= 0 || share >= 1) return {};
  // Spark takes no share between a half and a whole.
  const double larger = growth_after_death * share;
  return {{std::string(share_key), fmt::format("{:g}", larger > 0.5 ? 1 : larger)}};
}

}  // namespace

Settings settings_against(Shortage shortage, const SparkSettings& settings) {
  if (shortage == Shortage::gpu) return fewer_tasks_per_gpu(settings);
  const MemoryLayout layout = memory_layout_of(settings);
  if (shortage == Shortage::python && layout.python > 0)
    return sized(setting::python_memory, growth_after_death * layout.python);
  if (layout.manager == ClusterManager::databricks) return {};
  if (shortage == Shortage::execution && layout.off_heap > 0)
    return sized(setting::off_heap_size, growth_after_death * layout.off_heap);
  if (shortage == Shortage::heap || shortage == Shortage::execution)
    return sized(settings.task_heap_key(), growth_after_death * layout.heap);
  const bool lives_in_overhead = shortage == Shortage::container || shortage == Shortage::python;
  return lives_in_overhead && layout.overhead > 0
             ? sized(setting::memory_overhead, growth_after_death * layout.overhead)
             : Settings();
}

Settings settings_against_gc(const SparkSettings& settings) {
  // The work fits already, and only needs room to spare.
  constexpr double growth = 1.5;
  return settings.is_databricks() ? Settings()
                                  : sized(settings.task_heap_key(), growth * settings.bytes(settings.task_heap_key()));
}

Settings settings_for_results(double result_bytes, const SparkSettings& settings) {
  // Room for the data to double. The heap then holds it twice over, and a fifth for all else.
  constexpr double limit_factor = 2;
  constexpr double heap_factor = 5;
  const double limit = settings.bytes(setting::max_result_size);
  Settings changes;
  if (limit > 0 && limit < limit_factor * result_bytes)
    changes = sized(setting::max_result_size, limit_factor * result_bytes);
  if (!settings.is_databricks() && settings.bytes(setting::driver_memory) < heap_factor * result_bytes)
    changes.merge(sized(setting::driver_memory, heap_factor * result_bytes));
  return changes;
}

Settings settings_for_larger_driver(const SparkSettings& settings) {
  return settings.is_databricks()
             ? Settings()
             : sized(setting::driver_memory, growth_after_death * settings.bytes(setting::driver_memory));
}

Settings settings_for_peak(double peak_bytes, bool of_driver) {
  // Readings are samples and data grows, and below the least a JVM spends its time collecting.
  constexpr double margin = 2;
  constexpr double least_bytes = 2 * gib;
  return sized(of_driver ? setting::driver_memory : setting::executor_memory,
               std::max(margin * peak_bytes, least_bytes));
}

}  // namespace skewscope
