#include "analyzer/diagnosis/word/task_size_words.h"

#include <fmt/core.h>

#include <cmath>

#include "analyzer/diagnosis/advise/partition_count.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/word/findings.h"

namespace skewscope {
namespace {

std::string how_to_set(const PartitionCount& advice) {
  using enum PartitionCount::Lever;
  const std::int64_t count = rounded(advice.tasks);
  switch (advice.lever) {
    case rdd:
      return fmt::format("Pass {} as the number of partitions where this RDD is made or shuffled.", count);
    case coalesce:
      return "The job's own coalesce() sets this number, for all the work before it too. Change it, or use "
             "repartition().";
    case jdbc:
      return fmt::format("Set the read's option numPartitions to {}, with partitionColumn, lowerBound and upperBound.",
                         count);
    case kafka:
      return fmt::format("Set the source's option minPartitions to {}.", count);
    case source:
      return fmt::format("The source sets this number. Change it there, or call repartition({}) after reading.", count);
    case splits:
      return fmt::format(
          "Its files hold {}. Spark cannot cut a gzip file or a row group: for those, call repartition({}) after "
          "reading.",
          human_bytes(advice.file_bytes), count);
    case repartition:
      return fmt::format("The job's own repartition() sets this number. Pass it {}.", count);
    case checkpoint:
      return fmt::format(
          "A stream keeps this number in its checkpoint, whatever `{}` says later. Set that to {}, and start from a "
          "new checkpoint, which loses the stream's state.",
          setting::shuffle_partitions, count);
    case shuffle:
      break;
  }
  return sentences({"The settings apply to every shuffle of the session, so set them around this query.",
                    advice.aqe_would_merge
                        ? fmt::format("With `{}` on, Spark would merge small partitions by itself.", setting::adaptive)
                        : ""});
}

std::string what_sizes_show(const RunStage& stage, const SpillFacts& spill) {
  if (stage.total(Metric::shuffle_read_bytes) <= 0) return "It reads no shuffle, so smaller splits cure it.";
  if (spill.sizes == SpillFacts::Sizes::even)
    return "Its tasks are of one size and most of them spill, so no single key is to blame, and smaller partitions "
           "cure it.";
  if (spill.sizes == SpillFacts::Sizes::uneven)
    return fmt::format(
        "Its largest task read {} the median, so a large key may be to blame. More partitions do not "
        "split a key.",
        human_ratio(spill.largest_ratio));
  return "The tasks' sizes do not show whether one key is to blame. Smaller partitions cure it if none is.";
}

}  // namespace

Fix partition_count_fix(const Run& run, const RunStage& stage, double wanted_tasks) {
  const PartitionCount advice = advise_partition_count(run, stage, wanted_tasks);
  return settings_fix(
      "partition-count",
      fmt::format("Use about {}, not {}", counted(advice.tasks, "partition"), human_count(stage.partitions())),
      how_to_set(advice), advice.settings);
}

void word_spill(const Run& run, const Found<SpillFacts>& found, Finding& finding) {
  const RunStage& stage = found.worst();
  finding.title = fmt::format("{} spilled {} to disk in {} of its {}.", stage_subject(stage),
                              human_bytes(stage.total(Metric::disk_spill_bytes)),
                              human_count(found.facts.spilled_tasks), counted(stage.partitions(), "task"));
  finding.explanation = sentences(
      {"Its partitions are too large for a task's share of the memory.", what_sizes_show(stage, found.facts)});
  finding.evidence = {fmt::format("It read {}, and spilled {} as measured in memory.",
                                  human_bytes(bytes_read_by(stage)),
                                  human_bytes(stage.total(Metric::memory_spill_bytes)))};
  finding.fixes = {partition_count_fix(run, stage, tasks_without_spill(run, stage, found.facts))};
}

void word_tiny_tasks(const Run& run, const Found<TinyTaskFacts>& found, Finding& finding) {
  const RunStage& stage = found.worst();
  finding.title = fmt::format("{} ran {} of {} each.", stage_subject(stage), counted(stage.partitions(), "task"),
                              human_time(stage.median(Metric::duration_ms)));
  finding.explanation = "Tasks this short spend their time starting and finishing.";
  finding.evidence = {fmt::format("A task read {} on average, and even the quick ones took {}.",
                                  human_bytes(bytes_read_by(stage) / stage.tasks_run),
                                  human_time(found.facts.overhead_ms))};
  finding.fixes = {partition_count_fix(run, stage, found.facts.needed_tasks)};
}

void word_few_partitions(const Run& run, const Found<FewPartitionFacts>& found, Finding& finding) {
  const RunStage& stage = found.worst();
  finding.title = fmt::format("{} ran only {} on {}.", stage_subject(stage), counted(stage.partitions(), "task"),
                              counted(stage.slots, "slot"));
  finding.explanation = "Its work is cut into too few pieces to use the cluster. More executors will not help.";
  finding.evidence = {fmt::format("The median task took {} for {}, while {} of the slots stood free.",
                                  human_time(stage.median(Metric::duration_ms)),
                                  counted(found.facts.median_rows, "row"), human_share(found.facts.free_share))};
  finding.fixes = {partition_count_fix(run, stage, stage.slots)};
}

void word_too_few_cores(const Run& /*run*/, const Found<FewCoreFacts>& found, Finding& finding) {
  const RunStage& stage = found.worst();
  finding.title = fmt::format("{} is evenly slow: {} queued for {}.", stage_subject(stage),
                              counted(stage.partitions(), "task"), counted(stage.slots, "slot"));
  finding.explanation =
      "This is not skew. Every slot was busy throughout, so more cores would shorten it at about the same cost in "
      "core-hours.";
  finding.evidence = {fmt::format("It took {} in {}. The median task took {}, and the longest {}.",
                                  human_time(stage.wall_ms),
                                  counted(std::ceil(stage.partitions() / stage.slots), "wave"),
                                  human_time(stage.median(Metric::duration_ms)), human_time(stage.longest_ms))};
  finding.fixes = {{.kind = "more-cores",
                    .title = fmt::format("Run it on {}", counted(found.facts.larger_slots, "slot")),
                    .explanation = "The estimate assumes that storage and network keep up.",
                    .saving_ms = finding.lost_ms}};
}

}  // namespace skewscope
