#include "analyzer/diagnosis/advise/partition_count.h"

#include "analyzer/diagnosis/plan/steps.h"
#include "analyzer/diagnosis/plan/tables.h"

namespace skewscope {
namespace {

bool runs_kind(const RunStage& stage, NodeKind kind) {
  return std::ranges::any_of(stage.nodes(), [&](NodeId node) { return stage.plan->kind(node) == kind; });
}

Settings shuffle_settings(const Run& run, const RunStage& stage, const Partitioning& shuffle, double wanted) {
  const SparkSettings settings = run.settings(stage.query);
  Settings changes;
  const bool coalesces = runs_kind(stage, NodeKind::shuffle_reader);
  if (!coalesces || real(shuffle.partitions) < wanted)
    changes.emplace(settings.shuffle_partitions_key(), std::to_string(rounded(wanted)));
  if (!coalesces) return changes;
  const double each_bytes = std::max(kib, stage.total(Metric::shuffle_read_bytes) / wanted);
  if (wanted < stage.partitions() || each_bytes < settings.bytes(setting::advisory_size))
    changes.emplace(setting::advisory_size, size_setting(each_bytes));
  if (each_bytes < settings.smallest_coalesced_bytes())
    changes.emplace(setting::min_partition_size, size_setting(each_bytes));
  return changes;
}

PartitionCount count_at_source(const RunStage& stage, double wanted_tasks) {
  using enum PartitionCount::Lever;
  const NodeId scan = stage.plan->main_scan(stage.fragment);
  if (scan == no_node) return {source, wanted_tasks};
  const std::string format = parse_scan((*stage.plan)[scan]).format;
  if (format == "jdbc") return {jdbc, wanted_tasks};
  if (format == "kafka" && wanted_tasks > stage.partitions()) return {kafka, wanted_tasks};
  const double file_bytes = real(stage.plan->total(scan, SqlMetric::file_bytes_read).value_or(0));
  if (file_bytes <= 0 || stage.plan->fragment_of(scan) != stage.fragment) return {source, wanted_tasks};
  const std::string split_size = size_setting(std::max(mib, file_bytes / wanted_tasks));
  return {splits, wanted_tasks, {{std::string(setting::max_split_size), split_size}}, file_bytes};
}

}  // namespace

PartitionCount advise_partition_count(const Run& run, const RunStage& stage, double wanted_tasks) {
  using Lever = PartitionCount::Lever;
  if (stage.plan == nullptr) return {Lever::rdd, wanted_tasks};
  if (runs_kind(stage, NodeKind::coalesce)) return {Lever::coalesce, wanted_tasks};
  const auto& exchanges = stage.plan->exchanges_into(stage.fragment);
  if (exchanges.empty() || stage.total(Metric::input_bytes) > stage.total(Metric::shuffle_read_bytes))
    return count_at_source(stage, wanted_tasks);
  const Partitioning shuffle = read_partitioning((*stage.plan)[exchanges.front()]);
  if (shuffle.origin == Partitioning::Origin::repartition) return {Lever::repartition, wanted_tasks};
  if (runs_in_stream(run.app(), *stage.main)) return {Lever::checkpoint, wanted_tasks};
  return {.lever = Lever::shuffle,
          .tasks = wanted_tasks,
          .settings = shuffle_settings(run, stage, shuffle, wanted_tasks),
          .aqe_would_merge = wanted_tasks < stage.partitions() && !stage.plan->is_adaptive() &&
                             run.settings().version().at_least(3, 0)};
}

double tasks_without_spill(const Run& run, const RunStage& stage, const SpillFacts& spill) {
  // A task held its peak and spilled the rest. A quarter more leaves a margin.
  constexpr double margin = 1.25;
  // Less would not be worth a rerun, and more says that the peak was misreported.
  constexpr double min_growth = 1.5;
  constexpr double max_growth = 20;
  constexpr double growth_without_peak = 3;
  const double peak_bytes = run.reports(Metric::peak_memory_bytes) ? stage.median(Metric::peak_memory_bytes) : 0;
  const double spilled_bytes = share_of(stage.total(Metric::memory_spill_bytes), spill.spilled_tasks);
  const double growth = peak_bytes > 0 ? std::clamp(margin * (1 + (spilled_bytes / peak_bytes)), min_growth, max_growth)
                                       : growth_without_peak;
  return in_full_waves(growth * stage.partitions(), stage.slots);
}

}  // namespace skewscope
