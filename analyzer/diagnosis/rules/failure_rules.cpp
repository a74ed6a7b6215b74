// Rules about work that failed or was done twice.
#include <fmt/core.h>

#include <map>
#include <set>

#include "analyzer/diagnosis/explain/failures.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/reporting.h"
#include "analyzer/diagnosis/rules/catalogue.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// The map stages that were run again for a stage which died of skew belong to its finding too.
std::set<const RunStage*> fallout_of_skew(const Run& run) {
  std::set<const RunStage*> stages;
  for (const RunStage& stage : run.stages()) {
    if (!stage.died_of_skew) continue;
    stages.insert(&stage);
    stages.insert(stage.producers.begin(), stage.producers.end());
  }
  return stages;
}

template <class Visit>
void for_each_unsuccessful(const Run& run, const RunStage& stage, const Visit& visit) {
  for (const StageAttempt& attempt : stage.attempts) {
    if (attempt.failed_tasks + attempt.killed_tasks == 0) continue;
    for (std::size_t row = 0; row < attempt.tasks.size(); ++row) {
      if (const std::int64_t failure = attempt.tasks.get(TaskField::failure, row); failure >= 0)
        visit(attempt.tasks, row, run.app().failures[static_cast<std::size_t>(failure)]);
    }
  }
}

// The commonest error, with its count. Fetch failures follow from something else, so they come last.
std::pair<std::string, double> commonest_error(const Run& run, const RunStage& stage) {
  std::map<const TaskFailure*, double> by_failure;
  for_each_unsuccessful(run, stage, [&](const TaskTable& tasks, std::size_t row, const TaskFailure& failure) {
    if (tasks.status(row) == TaskStatus::failed) ++by_failure[&failure];
  });
  std::map<std::string, std::pair<bool, double>> by_text;
  for (const auto& [failure, count] : by_failure) {
    auto& [is_root, total] = by_text[root_error(*failure)];
    is_root = failure->reason != "FetchFailed";
    total += count;
  }
  const auto commonest = std::ranges::max_element(by_text, {}, [](const auto& entry) { return entry.second; });
  return commonest == by_text.end() ? std::pair(std::string(), 0.0)
                                    : std::pair(commonest->first, commonest->second.second);
}

struct Waste {
  double tasks = 0;
  double ms = 0;
};

// Failed tries, and the successes that had to be repeated because their output was lost.
Waste retry_waste_of(const Run& run, const RunStage& stage) {
  Waste waste;
  for_each_unsuccessful(run, stage, [&](const TaskTable& tasks, std::size_t row, const TaskFailure&) {
    if (tasks.status(row) != TaskStatus::failed) return;
    ++waste.tasks;
    waste.ms += real(tasks.get(TaskField::duration_ms, row));
  });
  double successes = 0;
  for (const StageAttempt& attempt : stage.attempts) successes += real(attempt.complete_tasks);
  const double repeated = stage.attempts.size() > 1 || stage.main->resubmitted_tasks > 0
                              ? std::max(0.0, successes - stage.partitions())
                              : 0;
  return {waste.tasks + repeated, waste.ms + (repeated * stage.task_ms / stage.tasks_run)};
}

// Speculative copies that lost their race.
Waste speculation_waste_of(const Run& run, const RunStage& stage) {
  Waste waste;
  for_each_unsuccessful(run, stage, [&](const TaskTable& tasks, std::size_t row, const TaskFailure&) {
    if (tasks.status(row) != TaskStatus::killed || tasks.get(TaskField::speculative, row) == 0) return;
    ++waste.tasks;
    waste.ms += real(tasks.get(TaskField::duration_ms, row));
  });
  return waste;
}

// An attempt that fails to fetch is tried again, so it is the end only if it also ended a job.
bool failed_for_good(const Run& run, const RunStage& stage) {
  const StageAttempt& last = stage.attempts.back();
  if (last.status != StageStatus::failed || is_cancellation(last.failure_reason)) return false;
  return last.job_ids.empty() || std::ranges::any_of(last.job_ids, [&](std::int32_t id) {
           const Job* job = run.app().find_job(id);
           return job == nullptr || (job->status == JobStatus::failed && !is_cancellation(job->error)) ||
                  !contains(last.failure_reason, "FetchFailed");
         });
}

bool has_memory_finding(const std::vector<Finding>& findings, const RunStage& stage) {
  return std::ranges::any_of(findings, [&](const Finding& finding) {
    return finding.stage && finding.stage->stage_id == stage.id() &&
           (finding.is_fatal || finding.rule == "executor-memory");
  });
}

// An error outside any task: in planning, a broadcast or a commit.
void report_failed_queries(const Run& run, const RuleOptions& options, Severity severity,
                           std::vector<Finding>& findings) {
  const auto& queries = run.app().queries;
  const auto failed = std::ranges::find_if(queries.rbegin(), queries.rend(), [](const Query& query) {
    return !query.error.empty() && !is_cancellation(query.error) && !contains(query.error, "stage failure");
  });
  if (failed == queries.rend()) return;
  findings.push_back(
      {.rule = std::string(options.rule()),
       .severity = severity,
       .title = fmt::format("Query {} failed with {}.", failed->id, named(root_error(failed->error), 200)),
       .explanation =
           "No task is named in the error, so it came from the driver: from planning, a broadcast or a commit.",
       .lost_ms = rounded(std::max(0.0, real(failed->end_ms.value_or(failed->start_ms)) - real(failed->start_ms))),
       .is_fatal = severity == Severity::critical,
       .query_id = failed->id});
}

}  // namespace

void check_failed_stage(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  const Severity severity = outcome_of(run.app()) == RunOutcome::failed ? Severity::critical : Severity::warning;
  std::vector<StageLoss> failed;
  bool any_failed = false;
  for (const RunStage& stage : run.stages()) {
    if (!failed_for_good(run, stage)) continue;
    any_failed = true;
    if (!stage.died_of_skew && !has_memory_finding(findings, stage)) failed.push_back({&stage, stage.wall_ms});
  }
  if (!any_failed) report_failed_queries(run, options, severity, findings);
  std::set<std::string> reported;
  constexpr std::size_t max_errors = 5;
  for (const StageLoss& loss : failed) {
    const RunStage& stage = *loss.stage;
    const auto [task_error, count] = commonest_error(run, stage);
    const std::string error = count > 0 ? task_error : root_error(stage.attempts.back().failure_reason);
    // A job's other stages are aborted with the same reason.
    if (reported.size() == max_errors || !reported.insert(root_error(stage.attempts.back().failure_reason)).second)
      continue;
    Finding finding = stage_finding(stage, options.rule());
    finding.stage = stage.attempts.back().key;
    finding.severity = severity;
    finding.is_fatal = severity == Severity::critical;
    finding.lost_ms = rounded(loss.lost_ms);
    finding.title = fmt::format("{} failed with {}.", stage_subject(stage), named(error, 200));
    finding.explanation = severity == Severity::critical
                              ? "The run ended with this failure."
                              : "The application went on afterwards, so check that its output is whole.";
    if (count > 0)
      finding.evidence.push_back(fmt::format("{} failed that way, in {}.", counted(count, "task"),
                                             counted(real(stage.attempts.size()), "stage attempt")));
    findings.push_back(std::move(finding));
  }
}

void check_lost_executor(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  const std::set<const RunStage*> explained = fallout_of_skew(run);
  double last_work_ms = 0;
  for (const RunStage& stage : run.stages()) last_work_ms = std::max(last_work_ms, stage.end_ms);
  std::vector<const Executor*> lost;
  for (const Executor& executor : run.app().executors) {
    // One that goes after the last stage takes nothing with it.
    if (!executor.removed_ms || is_planned_removal(executor.remove_reason) || real(*executor.removed_ms) > last_work_ms)
      continue;
    if (std::ranges::none_of(
            explained, [&](const RunStage* stage) { return stage->died_of_skew && was_lost_with(executor, *stage); }))
      lost.push_back(&executor);
  }
  if (lost.empty()) return;
  double redone_ms = 0;
  double redone_tasks = 0;
  for (const RunStage& stage : run.stages()) {
    if (explained.contains(&stage) || !is_hit_by_lost_executor(run.app(), stage)) continue;
    const Waste waste = retry_waste_of(run, stage);
    redone_ms += waste.ms / stage.parallelism();
    redone_tasks += waste.tasks;
  }
  const Executor& first =
      **std::ranges::min_element(lost, {}, [](const Executor* executor) { return executor->removed_ms; });
  Finding finding{
      .rule = std::string(options.rule()),
      .severity = redone_tasks > 0
                      ? std::max(Severity::warning, severity_of(run, options, redone_ms).value_or(Severity::info))
                      : Severity::info,
      .title = fmt::format("{} lost, the first with {}.",
                           counted(real(lost.size()), "executor") + (lost.size() == 1 ? " was" : " were"),
                           named(first.remove_reason, 200)),
      .explanation =
          "A lost executor takes its running tasks and its shuffle files with it. Fetch failures and repeated stages "
          "follow from that.",
      .evidence = {fmt::format("Executor {} on {} went {} into the run.", named(first.id), named(first.host),
                               human_time(std::max(0.0, real(*first.removed_ms) - real(run.app().start_ms)))),
                   fmt::format("{} failed or had to run again.", counted(redone_tasks, "task"))},
      .lost_ms = rounded(redone_ms)};
  finding.fixes = {is_memory_kill(first.remove_reason)
                       ? Fix{.kind = "memory",
                             .title = "Check whether it was killed for memory",
                             .explanation = "That exit is usual when a container passes its limit. If the node's log "
                                            "says so, raise `spark.executor.memoryOverhead`."}
                       : Fix{.kind = "keep-shuffle",
                             .title = "Read that executor's own log, and keep shuffle files safe",
                             .explanation = "For spot or preempted nodes, `spark.decommission.enabled` with "
                                            "`spark.storage.decommission.enabled` moves the files in time."}};
  findings.push_back(std::move(finding));
}

void check_retry_waste(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  const std::set<const RunStage*> explained = fallout_of_skew(run);
  const bool executors_reported = std::ranges::count(findings, "lost-executor", &Finding::rule) > 0;
  std::vector<StageLoss> losses;
  for (const RunStage& stage : run.stages()) {
    const Waste waste =
        explained.contains(&stage) || failed_for_good(run, stage) ? Waste() : retry_waste_of(run, stage);
    if (waste.ms <= 0 || (executors_reported && is_hit_by_lost_executor(run.app(), stage))) continue;
    if (!has_memory_finding(findings, stage))
      losses.push_back({&stage, std::min(stage.wall_ms, waste.ms / stage.parallelism())});
  }
  const auto describe = [&](const RunStage& stage, Finding& finding) {
    const Waste waste = retry_waste_of(run, stage);
    const auto [error, count] = commonest_error(run, stage);
    finding.title = fmt::format("{} spent {} of task time on {} that had to run again.", stage_subject(stage),
                                human_time(waste.ms), counted(waste.tasks, "task"));
    finding.explanation = "Retries hid the failures this time. One more on the same partition may fail the job.";
    if (count > 0) finding.evidence = {fmt::format("{} failed with {}.", counted(count, "task"), named(error, 200))};
  };
  report_stages(run, options, std::move(losses), describe, findings);
}

void check_speculation_waste(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  Waste all;
  double task_ms = 0;
  for (const RunStage& stage : run.stages()) {
    const Waste waste = speculation_waste_of(run, stage);
    all = {all.tasks + waste.tasks, all.ms + waste.ms};
    task_ms += stage.task_ms;
  }
  if (all.ms <= 0 || all.ms < options["min_task_share"] * task_ms) return;
  findings.push_back({.rule = std::string(options.rule()),
                      .title = fmt::format("{} lost their race, and took {} of all task time.",
                                           counted(all.tasks, "speculative task"), human_share(all.ms / task_ms)),
                      .explanation = "A copy helps against a slow machine. Against a large partition it is as slow as "
                                     "the first try. This costs cores more than time.",
                      .fixes = {settings_fix(
                          "speculation", "Speculate later", "A copy then starts only for a task that is far behind.",
                          {{"spark.speculation.multiplier", "4"}, {"spark.speculation.quantile", "0.95"}})}});
}

Rules failure_rules() {
  return {
      {"failed-stage", "A stage or query failed, with the root error", {}, in_one_step<check_failed_stage>},
      {"lost-executor", "Executors died, and their work was done again", graded_loosely({}),
       in_one_step<check_lost_executor>},
      {"retry-waste", "Tasks failed and were retried", graded_loosely({}), in_one_step<check_retry_waste>},
      {"speculation-waste",
       "Speculative copies used cores and won nothing",
       {{"min_task_share", 0.05, "The lost copies' share of all task time."}},
       in_one_step<check_speculation_waste>},
  };
}

}  // namespace skewscope
