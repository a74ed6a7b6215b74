// Rules about the heaps of the executors and the driver.
#include <fmt/core.h>

#include <cmath>

#include "analyzer/diagnosis/explain/failures.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/reporting.h"
#include "analyzer/diagnosis/rules/catalogue.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// In steps of half a gibibyte.
std::string memory_setting(double bytes) {
  const double halves = std::max(1.0, std::ceil(2 * bytes / gib));
  return std::fmod(halves, 2) == 0 ? fmt::format("{:.0f}g", halves / 2) : fmt::format("{:.0f}m", halves * 512);
}

Fix memory_fix(std::string_view key, double bytes, std::string explanation) {
  const std::string value = memory_setting(bytes);
  return settings_fix("memory", fmt::format("Set `{}` to {}", key, value), std::move(explanation),
                      {{std::string(key), value}});
}

// Zero when the log holds no reading.
double peak_heap_bytes(const Run& run, bool of_driver) {
  double peak = 0;
  for (const Executor& executor : run.app().executors) {
    if ((executor.id == "driver") == of_driver) peak = std::max(peak, real(executor.peaks[ExecutorMetric::heap_bytes]));
  }
  return peak;
}

struct MemoryDeaths {
  const RunStage* stage = nullptr;  // where most were
  double tasks = 0;
  double lost_ms = 0;
  const TaskFailure* example = nullptr;
};

MemoryDeaths memory_deaths_without_skew(const Run& run) {
  MemoryDeaths deaths;
  double most = 0;
  for (const RunStage& stage : run.stages()) {
    double here = 0;
    for (const StageAttempt& attempt : stage.attempts) {
      for (std::size_t row = 0; !stage.died_of_skew && attempt.failed_tasks > 0 && row < attempt.tasks.size(); ++row) {
        if (attempt.tasks.status(row) != TaskStatus::failed) continue;
        const std::int64_t failure = attempt.tasks.get(TaskField::failure, row);
        const FailureSigns signs = run.signs_of(failure);
        // A bare SIGKILL or SIGTERM may as well be an operator's.
        if (signs.death != MemoryDeath::task && !signs.names_memory) continue;
        deaths.lost_ms += real(attempt.tasks.get(TaskField::duration_ms, row)) / stage.parallelism();
        ++deaths.tasks;
        if (++here <= most) continue;
        most = here;
        deaths.stage = &stage;
        deaths.example = &run.app().failures[static_cast<std::size_t>(failure)];
      }
    }
  }
  return deaths;
}

Finding out_of_memory_finding(const Run& run, const RuleOptions& options, const MemoryDeaths& deaths) {
  const SparkSettings settings = run.settings();
  const double heap = settings.bytes(settings.task_heap_key());
  Finding finding = stage_finding(*deaths.stage, options.rule());
  finding.is_fatal = deaths.stage->attempts.back().status == StageStatus::failed;
  finding.severity = finding.is_fatal ? Severity::critical : Severity::warning;
  finding.confidence = Confidence::medium;
  finding.lost_ms = rounded(deaths.lost_ms);
  finding.title =
      fmt::format("{} died for lack of memory, most in stage {}.", counted(deaths.tasks, "task"), deaths.stage->id());
  finding.explanation =
      "No one partition stands out, so memory is short for the work as it is cut. More partitions help as much as more "
      "memory.";
  finding.evidence = {fmt::format("The error is {}.", named(root_error(*deaths.example), 200)),
                      fmt::format("The heap is {}.", human_bytes(heap))};
  if (deaths.example->reason == "ExecutorLostFailure" && is_container_limit(deaths.example->message)) {
    constexpr std::string_view overhead_key = "spark.executor.memoryOverhead";
    const double overhead =
        real(parse_byte_size(settings.text(overhead_key), 1 << 20).value_or(rounded(std::max(384 * mib, heap / 10))));
    finding.fixes = {memory_fix(
        overhead_key, 2 * overhead,
        "The container was killed, not the heap exhausted. Python workers and native buffers live in the overhead.")};
  } else {
    finding.fixes = {memory_fix(settings.task_heap_key(), 2 * heap,
                                "Or halve the cores of each executor, which doubles each task's share.")};
  }
  return finding;
}

// Peaks are sampled and include garbage, so a low one is safe evidence and a high one is not.
std::optional<Finding> wasted_memory_finding(const Run& run, const RuleOptions& options, std::string_view key,
                                             bool of_driver) {
  const double heap = run.settings().bytes(key);
  const double peak = peak_heap_bytes(run, of_driver);
  constexpr double enough_samples_ms = 60'000;
  if (peak <= 0 || run.busy_ms() < enough_samples_ms || heap < options["min_heap_gib"] * gib ||
      peak > options["max_used_share"] * heap)
    return std::nullopt;
  return Finding{.rule = std::string(options.rule()),
                 .confidence = Confidence::medium,
                 .title = fmt::format("{} used at most {} of a {} heap.", of_driver ? "The driver" : "The executors",
                                      human_bytes(peak), human_bytes(heap)),
                 .explanation = "This costs no time, but the memory could serve other jobs or a smaller machine.",
                 .fixes = {memory_fix(key, std::max(2 * peak, 2 * gib),
                                      "That is twice the peak, as readings are samples and data grows.")}};
}

}  // namespace

void check_gc_pressure(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  // A healthy collector takes this much too.
  constexpr double ordinary_share = 0.05;
  const double min_share = options["min_gc_share"];
  double lost_ms = 0;
  double gc_ms = 0;
  double task_ms = 0;
  StageLoss worst;
  for (const RunStage& stage : run.stages()) {
    const double stage_gc_ms = std::min(stage.total(Metric::gc_ms), stage.task_ms);
    const bool is_explained = stage.cause && (is_data_skew(*stage.cause) || stage.cause == Cause::gc);
    if (is_explained || stage_gc_ms < min_share * stage.task_ms || stage_gc_ms <= 0) continue;
    const double loss = std::max(0.0, stage_gc_ms - (ordinary_share * stage.task_ms)) /
                        std::max(stage.parallelism(), std::min(stage.slots, stage.tasks_run));
    lost_ms += loss;
    gc_ms += stage_gc_ms;
    task_ms += stage.task_ms;
    if (loss >= worst.lost_ms) worst = {&stage, loss};
  }
  const auto severity = severity_of(run, options, lost_ms);
  if (!severity) return;
  const SparkSettings settings = run.settings();
  const double heap = settings.bytes(settings.task_heap_key());
  Finding finding = stage_finding(*worst.stage, options.rule());
  finding.severity = *severity;
  finding.confidence = Confidence::medium;
  finding.lost_ms = rounded(lost_ms);
  finding.title = fmt::format("Garbage collection took {} of task time in the stages it hit, worst in stage {}.",
                              human_share(gc_ms / task_ms), worst.stage->id());
  finding.explanation =
      "It slows all tasks alike, so the heap is too tight for the work, or the code makes many objects.";
  finding.evidence = {
      fmt::format("{} spent {} of its task time collecting.", stage_subject(*worst.stage),
                  human_share(std::min(1.0, worst.stage->total(Metric::gc_ms) / worst.stage->task_ms)))};
  if (const double peak = peak_heap_bytes(run, settings.is_local()); peak > 0)
    finding.evidence.push_back(fmt::format("The heap reached {} of {}.", human_bytes(peak), human_bytes(heap)));
  finding.fixes = {
      memory_fix(settings.task_heap_key(), 1.5 * heap, "Unpersist cached data that is no longer read, too.")};
  findings.push_back(std::move(finding));
}

void check_executor_memory(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  if (const MemoryDeaths deaths = memory_deaths_without_skew(run); deaths.stage != nullptr)
    return findings.push_back(out_of_memory_finding(run, options, deaths));
  const bool needed_more = std::ranges::any_of(run.stages(), [](const RunStage& stage) {
    return stage.died_of_skew || stage.total(Metric::disk_spill_bytes) > 0;
  });
  // Databricks ties the heap to the machine type.
  if (needed_more || run.settings().is_databricks()) return;
  if (auto finding = wasted_memory_finding(run, options, setting::executor_memory, false))
    findings.push_back(std::move(*finding));
}

void check_driver_memory(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  const SparkSettings settings = run.settings();
  const double heap = settings.bytes(setting::driver_memory);
  const double limit = settings.bytes(setting::max_result_size);
  const double room = limit > 0 ? std::min(limit, settings.is_databricks() ? limit : heap / 2) : heap / 2;
  const RunStage* largest = nullptr;
  double result_bytes = 0;
  for (const RunStage& stage : run.stages()) {
    // Every task returns a few kilobytes of metrics. Only the last stage's results count towards the limit.
    const double bytes = stage.total(Metric::shuffle_write_bytes) > 0 ? 0 : stage.total(Metric::result_bytes);
    const bool broke_limit = contains(stage.attempts.back().failure_reason, setting::max_result_size);
    if (!broke_limit && bytes <= result_bytes) continue;
    largest = &stage;
    result_bytes = broke_limit ? std::max(bytes, limit) : bytes;
  }
  if (largest != nullptr && result_bytes >= options["max_result_share"] * room) {
    Finding finding = stage_finding(*largest, options.rule());
    finding.is_fatal = contains(largest->attempts.back().failure_reason, setting::max_result_size);
    finding.severity = finding.is_fatal ? Severity::critical : Severity::warning;
    finding.title = fmt::format("{} sent {} to the driver.", stage_subject(*largest), human_bytes(result_bytes));
    finding.explanation =
        fmt::format("A job fails once its results pass `{}` ({}), or no longer fit the driver's {} heap.",
                    setting::max_result_size, limit > 0 ? human_bytes(limit) : "unlimited", human_bytes(heap));
    finding.fixes = {
        {.kind = "collect-less",
         .title = "Write the rows out, or aggregate them, before collecting",
         .explanation = "collect(), toPandas() and broadcasts all bring their rows to the driver."},
        settings_fix("memory", "Give the driver more room", "This holds until the data doubles.",
                     {{std::string(setting::driver_memory), memory_setting(std::max(heap, 5 * result_bytes))},
                      {std::string(setting::max_result_size), memory_setting(std::max(limit, 2 * result_bytes))}})};
    return findings.push_back(std::move(finding));
  }
  if (settings.is_local() || settings.is_databricks()) return;
  if (auto finding = wasted_memory_finding(run, options, setting::driver_memory, true))
    findings.push_back(std::move(*finding));
}

Rules memory_rules() {
  constexpr RuleOption large_heap = {"min_heap_gib", 8, "The smallest heap that is worth shrinking."};
  constexpr RuleOption unused_heap = {"max_used_share", 0.25,
                                      "The peak's share of the heap, below which the rest is wasted."};
  return {
      {"executor-memory",
       "Tasks die for lack of memory, or most of the heap is unused",
       {large_heap, unused_heap},
       in_one_step<check_executor_memory>},
      {"driver-memory",
       "Results strain the driver, or most of its heap is unused",
       {{"max_result_share", 0.5, "A stage's results over the result limit or half the heap, from which it warns."},
        large_heap,
        unused_heap},
       in_one_step<check_driver_memory>},
      {"gc-pressure", "Garbage collection slows all tasks",
       graded_loosely({{"min_gc_share", 0.1, "A stage's GC time over its task time. Spark's own UI turns red there."}}),
       in_one_step<check_gc_pressure>},
  };
}

}  // namespace skewscope
