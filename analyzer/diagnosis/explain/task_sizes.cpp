#include "analyzer/diagnosis/explain/task_sizes.h"

#include <cmath>

#include "analyzer/diagnosis/explain/fan_out.h"
#include "analyzer/stats/percentiles.h"

namespace skewscope {
namespace {

// The input of the largest task over that of the median one, by rows or bytes, whichever differs more.
double largest_input_ratio(const RunStage& stage) {
  const TaskTable& tasks = stage.main->tasks;
  const std::vector<std::uint32_t> rows = successful_rows(tasks);
  const bool reads_shuffle = stage.total(Metric::shuffle_read_bytes) >= stage.total(Metric::input_bytes);
  double ratio = 0;
  for (const Metric metric : reads_shuffle ? std::array{Metric::shuffle_read_records, Metric::shuffle_read_bytes}
                                           : std::array{Metric::input_records, Metric::input_bytes}) {
    const std::vector<std::int64_t> values = values_of(tasks, metric, rows);
    if (!values.empty()) ratio = std::max(ratio, share_of(real(std::ranges::max(values)), real(median(values))));
  }
  return ratio;
}

SpillFacts spill_facts_of(const RunStage& stage) {
  // Hashing alone makes differences up to this.
  constexpr double even_ratio = 1.5;
  // Among fewer tasks, such as those that AQE merged, one key can fill a task of ordinary size.
  constexpr double tasks_that_show_keys = 8;
  const std::vector<std::int64_t> spills = stage.main->tasks.column(Metric::disk_spill_bytes).values();
  SpillFacts facts{.spilled_tasks = real(std::ranges::count_if(spills, [](std::int64_t bytes) { return bytes > 0; })),
                   .largest_ratio = largest_input_ratio(stage)};
  const bool most_spilled = 2 * facts.spilled_tasks > stage.partitions();
  if (facts.largest_ratio > even_ratio) facts.sizes = SpillFacts::Sizes::uneven;
  else if (facts.largest_ratio > 0 && most_spilled && stage.partitions() >= tasks_that_show_keys)
    facts.sizes = SpillFacts::Sizes::even;
  return facts;
}

double tasks_needed_by(const RunStage& stage) {
  // AQE's own advisory size.
  constexpr double task_bytes = 64 * mib;
  return in_full_waves(bytes_read_by(stage) / task_bytes, stage.slots);
}

TinyTaskFacts tiny_task_facts_of(const RunStage& stage) {
  // What every task pays whatever its data is about as much as the quick ones take in all.
  constexpr double quick_quantile = 0.1;
  const TaskTable& tasks = stage.main->tasks;
  return {real(percentile(values_of(tasks, Metric::duration_ms, successful_rows(tasks)), quick_quantile)),
          tasks_needed_by(stage)};
}

// The share of the slots that stood free while the stage ran, given all the stages that ran with it.
double free_share_beside(const Run& run, const RunStage& stage) {
  // Stages that run together have ids that are close.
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
  const double usable_slots = stage.parallelism() + (free_share_beside(run, stage) * stage.slots);
  const TimeByKind& time = run.time_of(stage).kinds;
  // More tasks would not have used the slots that it waited for.
  return std::min((work_ms / stage.parallelism()) - (work_ms / usable_slots),
                  stage.wall_ms - time[TimeKind::executor_wait] - time[TimeKind::queued] - (work_ms / usable_slots));
}

double median_rows_of(const RunStage& stage) {
  return stage.median(Metric::shuffle_read_records) + stage.median(Metric::input_records);
}

}  // namespace

double bytes_read_by(const RunStage& stage) {
  return stage.total(Metric::shuffle_read_bytes) + stage.total(Metric::input_bytes);
}

double in_full_waves(double tasks, double slots) { return std::max(1.0, std::ceil(tasks / slots)) * slots; }

std::vector<Found<SpillFacts>> explain_spill(const Inquiry& inquiry) {
  // Spark does not time a spill. One task serialises, compresses, writes and reads back about this much a second.
  constexpr double spilled_bytes_per_ms = 50 * mib / 1000;
  // Rows take about twice the room in memory that they do serialised.
  constexpr double serialised_share = 0.5;
  // A stage that spills still does its own work.
  constexpr double max_lost_share = 0.5;
  // In a stage this large a part of the run, a spill will matter on a larger day.
  constexpr double noted_share = 0.1;
  const Run& run = inquiry.run;
  const double min_spilled = inquiry.options["min_spill_ratio"];
  std::vector<StageLoss> losses;
  for (const RunStage& stage : run.stages()) {
    // Skew's own spill belongs to its finding.
    const double disk_bytes = inquiry.causes.is_skewed(stage) ? 0 : stage.total(Metric::disk_spill_bytes);
    if (disk_bytes <= 0 || disk_bytes < min_spilled * bytes_read_by(stage)) continue;
    const double bytes = std::max(disk_bytes, serialised_share * stage.total(Metric::memory_spill_bytes));
    losses.push_back(
        {.stage = &stage,
         .lost_ms = std::min(bytes / spilled_bytes_per_ms / stage.parallelism(), max_lost_share * stage.wall_ms),
         .always_noted = stage.wall_ms >= noted_share * run.busy_ms()});
  }
  return sum_losses(run, inquiry.options, std::move(losses), TimeKind::work, spill_facts_of);
}

std::vector<Found<TinyTaskFacts>> explain_tiny_tasks(const Inquiry& inquiry) {
  const double min_waves = inquiry.options["min_waves"];
  const double max_task_ms = inquiry.options["max_task_ms"];
  const double max_rows = inquiry.options["max_rows"];
  std::vector<StageLoss> losses;
  for (const RunStage& stage : inquiry.run.stages()) {
    // The mean is at hand, and spares most stages the median.
    if (stage.tasks_run < min_waves * stage.slots || stage.task_ms > 2 * max_task_ms * stage.tasks_run) continue;
    const double spare_tasks = stage.partitions() - tasks_needed_by(stage);
    if (2 * spare_tasks < stage.partitions() || stage.median(Metric::duration_ms) > max_task_ms) continue;
    const double rows = stage.total(Metric::shuffle_read_records) + stage.total(Metric::shuffle_write_records) +
                        stage.total(Metric::output_records);
    if (rows > max_rows * stage.tasks_run) continue;
    // Small files have a rule of their own, and large ones that are mostly skipped need no cure.
    if (stage.total(Metric::input_bytes) > 0 && stage.plan != nullptr) continue;
    const double overhead_ms = spare_tasks * tiny_task_facts_of(stage).overhead_ms;
    losses.push_back({&stage, std::min(stage.wall_ms, overhead_ms / stage.parallelism())});
  }
  return sum_losses(inquiry.run, inquiry.options, std::move(losses), TimeKind::work, tiny_task_facts_of);
}

std::vector<Found<FewPartitionFacts>> explain_few_partitions(const Inquiry& inquiry) {
  // A first read of a small file waits seconds for the storage client, and so would each of its parts.
  constexpr double small_split_bytes = 16 * mib;
  constexpr double small_scan_patience = 3;
  const Run& run = inquiry.run;
  const double max_share = inquiry.options["max_slot_share"];
  const double min_task_ms = inquiry.options["min_task_ms"];
  const double min_rows = inquiry.options["min_rows"];
  std::vector<StageLoss> losses;
  for (const RunStage& stage : run.stages()) {
    if (stage.longest_ms < min_task_ms || stage.partitions() > max_share * stage.slots || inquiry.causes.of(stage))
      continue;
    const bool is_small_scan =
        stage.producers.empty() && stage.total(Metric::input_bytes) < small_split_bytes * stage.partitions();
    if (stage.median(Metric::run_ms) < (is_small_scan ? small_scan_patience : 1) * min_task_ms) continue;
    // A task with a few rows is slow for some other reason.
    if (median_rows_of(stage) < min_rows || is_fan_out_time(inquiry, stage)) continue;
    losses.push_back({&stage, unspread_ms(run, stage)});
  }
  return sum_losses(run, inquiry.options, std::move(losses), TimeKind::few_tasks, [&](const RunStage& stage) {
    return FewPartitionFacts{free_share_beside(run, stage), median_rows_of(stage)};
  });
}

std::vector<Found<FewCoreFacts>> explain_too_few_cores(const Inquiry& inquiry) {
  // The last wave is never full.
  constexpr double busy_share = 0.85;
  const auto doubled = [](const RunStage& stage) { return FewCoreFacts{2 * stage.slots}; };
  const double min_waves = inquiry.options["min_waves"];
  const double min_task_ms = inquiry.options["min_task_ms"];
  std::vector<StageLoss> losses;
  for (const RunStage& stage : inquiry.run.stages()) {
    if (stage.task_ms < min_task_ms * stage.tasks_run || stage.partitions() < min_waves * stage.slots) continue;
    if (inquiry.causes.is_skewed(stage) || stage.parallelism() < busy_share * stage.slots) continue;
    if (stage.median(Metric::duration_ms) < min_task_ms || is_fan_out_time(inquiry, stage)) continue;
    losses.push_back({&stage, stage.wall_ms - replay_tasks(task_times_of(*stage.main), doubled(stage).larger_slots)});
  }
  auto found = sum_losses(inquiry.run, inquiry.options, std::move(losses), TimeKind::work, doubled);
  // It is a choice between time and money, and no fault.
  for (Diagnosis& diagnosis : found) diagnosis.severity = Severity::info;
  return found;
}

}  // namespace skewscope
