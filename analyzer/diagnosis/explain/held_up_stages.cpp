#include "analyzer/diagnosis/explain/held_up_stages.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/diagnosis/word/holdup_words.h"
#include "analyzer/model/parallel.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// Nobody reads more, and each costs a replay of its query for every fix.
constexpr std::size_t max_findings_per_cause = 20;
// Below this a stage's loss is the noise of scheduling, however often it recurs.
constexpr double min_stage_loss_ms = 250;

// A stage cannot lose more to its stragglers than they ran, which rules out most stages without a closer look.
std::vector<const RunStage*> stages_worth_a_look(const Run& run) {
  std::vector<const RunStage*> chosen;
  std::vector<StageLoss> bounds;
  for (const RunStage& stage : run.stages()) {
    const bool has_failures =
        std::ranges::any_of(stage.attempts, [](const StageAttempt& attempt) { return attempt.failed_tasks > 0; });
    if (has_failures) chosen.push_back(&stage);
    else if (stage.longest_ms >= min_stage_loss_ms) bounds.push_back({&stage, stage.longest_ms});
  }
  for (const StageLoss& bound : bounds) chosen.push_back(bound.stage);
  return chosen;
}

void weaken_for_coverage(const RunStage& stage, Finding& finding) {
  const double coverage = coverage_of(*stage.main);
  if (coverage >= 0.9) return;
  finding.confidence = std::min(finding.confidence, coverage < 0.6 ? Confidence::low : Confidence::medium);
  finding.evidence.push_back(fmt::format("The log shows only {} of this stage's tasks.", human_share(coverage)));
}

bool is_stuck(const StageTasks& tasks, const Holdup& holdup) {
  return holdup.load.inferred && tasks.stage.attempts.back().status == StageStatus::active;
}

// A hot task that spans most of its stage sets a floor under it, even while the other tasks still cover much of that
// time. So half its delay counts towards the severity; if it is still running, all of it.
double weight_ms(const StageTasks& tasks, const Holdup& holdup, double lost_ms) {
  const Partition& worst = tasks.partitions[holdup.worst()];
  if (!is_data_skew(holdup.cause) || worst.ms < tasks.stage.wall_ms / 2 || worst.ms < 5 * tasks.typical_ms)
    return lost_ms;
  const double delay_ms = worst.ms - tasks.typical_ms;
  if (is_stuck(tasks, holdup)) return std::max(lost_ms, delay_ms);
  return lost_ms >= min_stage_loss_ms && holdup.culprits.size() < 5 ? std::max(lost_ms, delay_ms / 2) : lost_ms;
}

struct StageStudy {
  StageStudy(const Run& run, const RunStage& stage, const Thresholds& thresholds)
      : tasks(tasks_of(run, stage, thresholds)), holdup(find_holdup(tasks)) {}

  StageTasks tasks;
  std::optional<Holdup> holdup;
};

struct HeldUpStage {
  const RunStage* stage = nullptr;
  std::optional<Cause> cause;
  double lost_ms = 0;
  bool out_of_memory = false;
  // Kept only where making it again would be a good part of all the work, since it is as large as its tasks.
  std::unique_ptr<StageStudy> study;
};

// In the order of their ids.
std::vector<HeldUpStage> find_held_up_stages(const Run& run, const Thresholds& thresholds) {
  const std::vector<const RunStage*> stages = stages_worth_a_look(run);
  const std::size_t task_count = run.app().task_count();
  std::vector<HeldUpStage> held_up(stages.size());
  for_each_index(stages.size(), task_count, [&](std::size_t at) {
    auto study = std::make_unique<StageStudy>(run, *stages[at], thresholds);
    const auto& holdup = study->holdup;
    if (!holdup || (weight_ms(study->tasks, *holdup, holdup->lost_ms) < min_stage_loss_ms && !holdup->out_of_memory))
      return;
    held_up[at] = {stages[at], holdup->cause, holdup->lost_ms, holdup->out_of_memory};
    if (8 * stages[at]->tasks_run >= real(task_count)) held_up[at].study = std::move(study);
  });
  std::erase_if(held_up, [](const HeldUpStage& stage) { return !stage.cause; });
  std::ranges::sort(held_up, {}, &HeldUpStage::stage);
  return held_up;
}

std::optional<Finding> explain(const StageStudy& study, const Diagnosis& recurrence) {
  const StageTasks& tasks = study.tasks;
  const Holdup& holdup = *study.holdup;
  const RunStage& stage = tasks.stage;
  const Run& run = tasks.run;
  const Forecast forecast(tasks);
  // Only time that the query spent waiting for this stage counts.
  const double waited_ms = holdup.out_of_memory
                               ? holdup.lost_ms
                               : std::clamp(forecast.gain_ms({.task_ms = holdup.even_ms}), 0.0, holdup.lost_ms);
  const double lost_ms =
      recurrence.stages.size() == 1 ? waited_ms : recurrence.lost_ms * share_of(waited_ms, holdup.lost_ms);
  std::optional<Severity> severity = severity_of(run, tasks.options(holdup.cause), weight_ms(tasks, holdup, lost_ms));
  if (holdup.out_of_memory)
    severity = stage.attempts.back().status == StageStatus::complete ? std::max(severity, {Severity::warning})
                                                                     : Severity::critical;
  if (!severity) return std::nullopt;

  Finding finding = is_data_skew(holdup.cause) ? explain_data_skew(tasks, holdup, forecast, waited_ms)
                                               : explain_slow_tasks(tasks, holdup, waited_ms);
  finding.is_fatal = holdup.out_of_memory && *severity == Severity::critical;
  finding.cause = holdup.cause;
  finding.severity = *severity;
  finding.confidence = holdup.confidence;
  finding.lost_ms = rounded(is_stuck(tasks, holdup) ? weight_ms(tasks, holdup, lost_ms) : lost_ms);
  finding.stage = tasks.partitions[holdup.worst()].timed.attempt->key;
  constexpr std::size_t max_task_ids = 20;
  for (const std::size_t at : std::span(holdup.culprits).first(std::min(holdup.culprits.size(), max_task_ids)))
    finding.task_ids.push_back(tasks.partitions[at].timed[TaskField::task_id]);
  if (recurrence.stages.size() > 1)
    finding.evidence.push_back(other_stages_line(recurrence) + " Savings are for this stage alone.");
  weaken_for_coverage(stage, finding);
  return finding;
}

}  // namespace

double coverage_of(const StageAttempt& attempt) {
  if (attempt.status != StageStatus::complete || attempt.num_tasks <= 0) return 1;
  return std::min(1.0, real(attempt.complete_tasks) / real(attempt.num_tasks));
}

std::vector<Finding> explain_held_up_stages(Run& run, const Thresholds& thresholds) {
  std::vector<HeldUpStage> held_up = find_held_up_stages(run, thresholds);
  const auto entry_of = [&](const RunStage* stage) {
    return std::ranges::lower_bound(held_up, stage, {}, &HeldUpStage::stage);
  };
  std::array<std::vector<StageLoss>, cause_names.size()> losses;
  for (const HeldUpStage& entry : held_up)
    losses.at(static_cast<std::size_t>(*entry.cause)).push_back({entry.stage, entry.lost_ms, no_node, true});

  std::vector<Finding> findings;
  for (std::size_t cause = 0; cause < losses.size(); ++cause) {
    if (!thresholds.is_enabled(cause_names.at(cause))) continue;
    std::size_t explained = 0;
    for (const Diagnosis& recurrence :
         sum_losses(run, {thresholds, cause_names.at(cause)}, std::move(losses.at(cause)))) {
      HeldUpStage& worst = *entry_of(&recurrence.worst());
      if (explained++ >= max_findings_per_cause && !worst.out_of_memory) continue;
      const auto study =
          worst.study ? std::move(worst.study) : std::make_unique<StageStudy>(run, *worst.stage, thresholds);
      auto finding = explain(*study, recurrence);
      if (!finding) continue;
      for (const StageLoss& loss : recurrence.stages)
        run.set_cause(*loss.stage, *finding->cause, entry_of(loss.stage)->out_of_memory);
      findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

}  // namespace skewscope
