#include "analyzer/diagnosis/rules/partition_count.h"

#include <fmt/core.h>

#include <cmath>

#include "analyzer/diagnosis/plan/steps.h"
#include "analyzer/diagnosis/plan/tables.h"
#include "analyzer/diagnosis/prose.h"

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

}  // namespace

double in_full_waves(double tasks, double slots) { return std::max(1.0, std::ceil(tasks / slots)) * slots; }

double bytes_read_by(const RunStage& stage) {
  return stage.total(Metric::shuffle_read_bytes) + stage.total(Metric::input_bytes);
}

Fix partition_count_fix(const Run& run, const RunStage& stage, double wanted_tasks) {
  const std::string kind = "partition-count";
  const std::string title =
      fmt::format("Use about {}, not {}", counted(wanted_tasks, "partition"), human_count(stage.partitions()));
  const std::string count = std::to_string(rounded(wanted_tasks));
  if (stage.plan == nullptr)
    return settings_fix(
        kind, title, fmt::format("Pass {} as the number of partitions where this RDD is made or shuffled.", count), {});
  if (runs_kind(stage, NodeKind::coalesce))
    return settings_fix(
        kind, title,
        "The job's own coalesce() sets this number, for all the work before it too. Change it, or use repartition().",
        {});

  const double input_bytes = stage.total(Metric::input_bytes);
  const auto& exchanges = stage.plan->exchanges_into(stage.fragment);
  if (exchanges.empty() || input_bytes > stage.total(Metric::shuffle_read_bytes)) {
    const NodeId scan = stage.plan->main_scan(stage.fragment);
    const double file_bytes =
        scan == no_node ? 0 : real(stage.plan->total(scan, SqlMetric::file_bytes_read).value_or(0));
    const std::string format = scan == no_node ? "" : parse_scan((*stage.plan)[scan]).format;
    if (format == "jdbc")
      return settings_fix(
          kind, title,
          fmt::format("Set the read's option numPartitions to {}, with partitionColumn, lowerBound and upperBound.",
                      count),
          {});
    if (format == "kafka" && wanted_tasks > stage.partitions())
      return settings_fix(kind, title, fmt::format("Set the source's option minPartitions to {}.", count), {});
    if (file_bytes <= 0 || stage.plan->fragment_of(scan) != stage.fragment)
      return settings_fix(
          kind, title,
          fmt::format("The source sets this number. Change it there, or call repartition({}) after reading.", count),
          {});
    return settings_fix(
        kind, title,
        fmt::format("Its files hold {}. Spark cannot cut a gzip file or a row group: for those, call repartition({}) "
                    "after reading.",
                    human_bytes(file_bytes), count),
        {{std::string(setting::max_split_size), size_setting(std::max(mib, file_bytes / wanted_tasks))}});
  }
  const Partitioning shuffle = read_partitioning((*stage.plan)[exchanges.front()]);
  if (shuffle.origin == Partitioning::Origin::repartition)
    return settings_fix(kind, title, fmt::format("The job's own repartition() sets this number. Pass it {}.", count),
                        {});
  if (runs_in_stream(run.app(), *stage.main))
    return settings_fix(kind, title,
                        fmt::format("A stream keeps this number in its checkpoint, whatever `{}` says later. Set that "
                                    "to {}, and start from a new checkpoint, which loses the stream's state.",
                                    setting::shuffle_partitions, count),
                        {});
  const bool could_coalesce =
      wanted_tasks < stage.partitions() && !stage.plan->is_adaptive() && run.settings().version().at_least(3, 0);
  return settings_fix(
      kind, title,
      sentences({"The settings apply to every shuffle of the session, so set them around this query.",
                 could_coalesce
                     ? fmt::format("With `{}` on, Spark would merge small partitions by itself.", setting::adaptive)
                     : ""}),
      shuffle_settings(run, stage, shuffle, wanted_tasks));
}

}  // namespace skewscope
