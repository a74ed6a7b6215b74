// Rules about the number and size of a stage's tasks.
#include <fmt/core.h>

#include <cmath>

#include "analyzer/diagnosis/advise/forecast.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/reporting.h"
#include "analyzer/diagnosis/rules/catalogue.h"
#include "analyzer/diagnosis/rules/partition_count.h"
#include "analyzer/stats/percentiles.h"

namespace skewscope {
namespace {

// Skew's own spill belongs to its finding.
bool is_skewed(const RunStage& stage) { return stage.cause && is_data_skew(*stage.cause); }

double tasks_that_spilled(const RunStage& stage) {
  const std::vector<std::int64_t> spills = stage.main->tasks.column(Metric::disk_spill_bytes).values();
  return real(std::ranges::count_if(spills, [](std::int64_t bytes) { return bytes > 0; }));
}

// What every task pays whatever its data: about as much as the quick ones take in all.
double overhead_ms(const RunStage& stage) {
  const TaskTable& tasks = stage.main->tasks;
  return real(percentile(values_of(tasks, Metric::duration_ms, successful_rows(tasks)), 0.1));
}

double tasks_for_tiny(const RunStage& stage) { return in_full_waves(bytes_read_by(stage) / (64 * mib), stage.slots); }

// The share of the slots that stood free while the stage ran, given all the stages that ran with it.
double free_share(const Run& run, const RunStage& stage) {
  constexpr std::ptrdiff_t reach = 300;
  const std::span<const RunStage> all = run.stages();
  const std::ptrdiff_t own = &stage - all.data();
  double used_ms = 0;
  for (std::ptrdiff_t at = std::max<std::ptrdiff_t>(0, own - reach); at < std::min(std::ssize(all), own + reach);
       ++at) {
    const RunStage& other = all[static_cast<std::size_t>(at)];
    const double overlap_ms = std::min(other.end_ms, stage.end_ms) - std::max(other.start_ms, stage.start_ms);
    used_ms += other.task_ms * share_of(std::max(0.0, overlap_ms), other.end_ms - other.start_ms);
  }
  return 1 - std::min(1.0, share_of(used_ms, run.slot_ms(stage.start_ms, stage.end_ms)));
}

// What spreading its work over the free slots would save. Start-up is paid by every task again.
double unspread_ms(const Run& run, const RunStage& stage) {
  const double work_ms = stage.total(Metric::run_ms);
  const double usable_slots = stage.parallelism() + (free_share(run, stage) * stage.slots);
  return (work_ms / stage.parallelism()) - (work_ms / usable_slots);
}

}  // namespace

void check_spill(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  std::vector<StageLoss> losses;
  const double min_spilled = options["min_spill_ratio"];
  for (const RunStage& stage : run.stages()) {
    const double disk_bytes = is_skewed(stage) ? 0 : stage.total(Metric::disk_spill_bytes);
    if (disk_bytes <= 0 || disk_bytes < min_spilled * bytes_read_by(stage)) continue;
    // Spark does not time a spill. One task serialises, compresses, writes and reads back about this much a second.
    constexpr double spilled_bytes_per_ms = 50 * mib / 1000;
    const double bytes = std::max(disk_bytes, stage.total(Metric::memory_spill_bytes) / 2);
    losses.push_back({&stage, std::min(bytes / spilled_bytes_per_ms / stage.parallelism(), stage.wall_ms / 2), no_node,
                      stage.wall_ms >= run.busy_ms() / 10});
  }
  const auto describe = [&](const RunStage& stage, Finding& finding) {
    const double spilled = tasks_that_spilled(stage);
    const double memory_bytes = stage.total(Metric::memory_spill_bytes);
    finding.title = fmt::format("{} spilled {} to disk in {} of its {}.", stage_subject(stage),
                                human_bytes(stage.total(Metric::disk_spill_bytes)), human_count(spilled),
                                counted(stage.partitions(), "task"));
    finding.explanation =
        "Its partitions are too large for a task's share of the memory. No single key is to blame, so smaller "
        "partitions cure it.";
    finding.evidence = {fmt::format("It read {}, and spilled {} as measured in memory.",
                                    human_bytes(bytes_read_by(stage)), human_bytes(memory_bytes))};
    // A task held its peak and spilled the rest. A quarter more leaves a margin.
    const double peak_bytes = run.reports(Metric::peak_memory_bytes) ? stage.median(Metric::peak_memory_bytes) : 0;
    const double growth =
        peak_bytes > 0 ? std::clamp(1.25 * (1 + (share_of(memory_bytes, spilled) / peak_bytes)), 1.5, 20.0) : 3;
    finding.fixes = {partition_count_fix(run, stage, in_full_waves(growth * stage.partitions(), stage.slots))};
  };
  report_stages(run, options, std::move(losses), describe, findings);
}

void check_tiny_tasks(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  std::vector<StageLoss> losses;
  const double min_waves = options["min_waves"];
  const double max_task_ms = options["max_task_ms"];
  const double max_rows = options["max_rows"];
  for (const RunStage& stage : run.stages()) {
    if (stage.tasks_run < min_waves * stage.slots || stage.task_ms > 2 * max_task_ms * stage.tasks_run) continue;
    const double spare_tasks = stage.partitions() - tasks_for_tiny(stage);
    if (spare_tasks < stage.partitions() / 2 || stage.median(Metric::duration_ms) > max_task_ms) continue;
    const double rows = stage.total(Metric::shuffle_read_records) + stage.total(Metric::shuffle_write_records) +
                        stage.total(Metric::output_records);
    if (rows > max_rows * stage.tasks_run) continue;
    const bool reads_files = stage.total(Metric::input_bytes) > 0 && stage.plan != nullptr;
    // Small files have a rule of their own, and large ones that are mostly skipped need no cure.
    if (!reads_files)
      losses.push_back({&stage, std::min(stage.wall_ms, spare_tasks * overhead_ms(stage) / stage.parallelism())});
  }
  const auto describe = [&](const RunStage& stage, Finding& finding) {
    finding.title = fmt::format("{} ran {} of {} each.", stage_subject(stage), counted(stage.partitions(), "task"),
                                human_time(stage.median(Metric::duration_ms)));
    finding.explanation = "Tasks this short spend their time starting and finishing.";
    finding.evidence = {fmt::format("A task read {} on average, and even the quick ones took {}.",
                                    human_bytes(bytes_read_by(stage) / stage.tasks_run),
                                    human_time(overhead_ms(stage)))};
    finding.fixes = {partition_count_fix(run, stage, tasks_for_tiny(stage))};
  };
  report_stages(run, options, std::move(losses), describe, findings);
}

void check_few_partitions(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  std::vector<StageLoss> losses;
  const double max_share = options["max_slot_share"];
  const double min_task_ms = options["min_task_ms"];
  const double min_rows = options["min_rows"];
  for (const RunStage& stage : run.stages()) {
    if (stage.cause || stage.partitions() > max_share * stage.slots || stage.longest_ms < min_task_ms) continue;
    if (stage.median(Metric::run_ms) < min_task_ms) continue;
    // A task with a few rows is slow for some other reason.
    if (stage.median(Metric::shuffle_read_records) + stage.median(Metric::input_records) < min_rows) continue;
    // A first read of a small file waits seconds for the storage client, and so would each of its parts.
    const bool is_small_scan =
        stage.producers.empty() && stage.total(Metric::input_bytes) < 16 * mib * stage.partitions();
    if (is_small_scan && stage.median(Metric::run_ms) < 3 * min_task_ms) continue;
    losses.push_back({&stage, unspread_ms(run, stage)});
  }
  const auto describe = [&](const RunStage& stage, Finding& finding) {
    finding.title = fmt::format("{} ran only {} on {}.", stage_subject(stage), counted(stage.partitions(), "task"),
                                counted(stage.slots, "slot"));
    finding.explanation = "Its work is cut into too few pieces to use the cluster. More executors will not help.";
    finding.evidence = {
        fmt::format("The median task took {} for {}, while {} of the slots stood free.",
                    human_time(stage.median(Metric::duration_ms)),
                    counted(stage.median(Metric::shuffle_read_records) + stage.median(Metric::input_records), "row"),
                    human_share(free_share(run, stage)))};
    finding.fixes = {partition_count_fix(run, stage, stage.slots)};
  };
  report_stages(run, options, std::move(losses), describe, findings);
}

void check_too_few_cores(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  std::vector<StageLoss> losses;
  const double min_waves = options["min_waves"];
  const double min_task_ms = options["min_task_ms"];
  for (const RunStage& stage : run.stages()) {
    if (is_skewed(stage) || stage.partitions() < min_waves * stage.slots ||
        stage.task_ms < min_task_ms * stage.tasks_run)
      continue;
    if (stage.parallelism() < 0.85 * stage.slots || stage.median(Metric::duration_ms) < min_task_ms) continue;
    losses.push_back({&stage, stage.wall_ms - replay_tasks(task_times_of(*stage.main), 2 * stage.slots)});
  }
  const auto describe = [&](const RunStage& stage, Finding& finding) {
    // It is a choice between time and money, and no fault.
    finding.severity = std::min(finding.severity, Severity::warning);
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
                      .title = fmt::format("Run it on {}", counted(2 * stage.slots, "slot")),
                      .explanation = "The estimate assumes that storage and network keep up.",
                      .saving_ms = finding.lost_ms}};
  };
  report_stages(run, options, std::move(losses), describe, findings);
}

Rules partition_rules() {
  return {
      {"spill", "Partitions do not fit in memory, and go to disk",
       graded({{"min_spill_ratio", 0.1, "Bytes spilled over bytes read. Less is a few tasks just over the edge."}},
              3000, 0.05),
       in_one_step<check_spill>},
      {"tiny-tasks", "So many short tasks that their overhead dominates",
       graded({{"max_task_ms", 200, "The median task's time, below which overhead is most of it."},
               {"max_rows", 20'000, "Rows in and out of a task. More are real work, however quick."},
               {"min_waves", 50, "Tasks for each slot."}},
              5000, 0.1),
       in_one_step<check_tiny_tasks>},
      {"few-partitions", "Too few tasks to use the cluster",
       graded_loosely({{"max_slot_share", 0.5, "Tasks over slots."},
                       {"min_task_ms", 5000, "The median task's time. Shorter ones are mostly start-up."},
                       few_rows}),
       in_one_step<check_few_partitions>},
      {"too-few-cores", "An evenly slow stage queues for too few cores",
       graded({{"min_waves", 10, "Tasks for each slot."},
               {"min_task_ms", 1000, "The median task's time. Shorter tasks call for fewer partitions first."}},
              10'000, 0.25),
       in_one_step<check_too_few_cores>},
  };
}

}  // namespace skewscope
