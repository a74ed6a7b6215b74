#include "analyzer/diagnosis/stage_profile.h"

#include <algorithm>

#include "analyzer/diagnosis/explain/aqe.h"
#include "analyzer/diagnosis/explain/held_up_stages.h"
#include "analyzer/diagnosis/measure/user_code.h"
#include "analyzer/model/parallel.h"
#include "analyzer/stats/percentiles.h"

namespace skewscope {
namespace {

void profile_durations(const StageAttempt& attempt, StageProfile& profile) {
  const TaskTable& tasks = attempt.tasks;
  std::vector<std::int64_t> durations = values_of(tasks, Metric::duration_ms, successful_rows(tasks));
  if (durations.empty()) return;
  const std::vector<std::int64_t> marks = percentiles(durations, std::array{0.5, 1.0});
  const double median_ms = std::max(1.0, real(marks.front()));
  profile.duration_ratio = std::max(1.0, real(marks.back()) / median_ms);
  profile.band = band_of(*profile.duration_ratio);
  if (profile.band == SkewBand::ordinary && !profile.cause) return;

  double ordinary_end_ms = 0;
  double end_ms = 0;
  for (std::size_t row = 0; row < tasks.size(); ++row) {
    const double ms = real(tasks.get(TaskField::duration_ms, row));
    double& latest_ms = ms < 3 * median_ms ? ordinary_end_ms : end_ms;
    latest_ms = std::max(latest_ms, real(tasks.get(TaskField::launch_ms, row)) + ms);
  }
  if (end_ms > ordinary_end_ms) profile.tail_start_ms = rounded(ordinary_end_ms);
}

void profile_plan(const RunStage& stage, StageProfile& profile) {
  if (stage.plan == nullptr) return;
  profile.operator_kind = stage.work.kind;
  profile.keys = stage.work.keys;
  profile.tables = stage.work.tables;
  profile.join_type = stage.work.join_type;
  profile.written = stage.work.written;
  if (stage.plan->is_final() && stage.work.node != no_node) profile.node = stage.work.node;
  if (stage.plan->is_final()) profile.nodes.assign(stage.nodes().begin(), stage.nodes().end());
  for (const NodeId node : stage.nodes()) {
    const SkewSplits splits = is_join(stage.plan->kind(node)) ? splits_of_join(*stage.plan, node) : SkewSplits();
    profile.skew_join |= splits.used;
    profile.skewed_partitions = saturating_add(profile.skewed_partitions, splits.partitions);
    profile.skewed_splits = saturating_add(profile.skewed_splits, splits.splits);
  }
}

}  // namespace

SkewBand band_of(double duration_ratio) {
  if (duration_ratio > 20) return SkewBand::extreme;
  if (duration_ratio > 5) return SkewBand::worth_fixing;
  return duration_ratio < 3 ? SkewBand::ordinary : SkewBand::uneven;
}

SkewBand judged_band(const Analysis& analysis, const StageProfile& profile) {
  const bool is_flagged = profile.finding && analysis.findings[*profile.finding].severity > Severity::info;
  return is_flagged ? profile.band : std::min(profile.band, SkewBand::uneven);
}

std::vector<StageProfile> profile_stages(const Run& run, const HeldUpStages& held_up,
                                         const std::vector<Finding>& findings) {
  // A skipped stage is a copy of the one that made the same RDD.
  boost::unordered_flat_map<std::int32_t, const RunStage*> by_output;
  for (const RunStage& stage : run.stages()) {
    if (!stage.main->rdds.empty()) by_output.try_emplace(stage.main->rdds.front().id, &stage);
  }
  const std::vector<StageAttempt>& attempts = run.app().stages;
  std::vector<StageProfile> profiles(attempts.size());
  for_each_index(attempts.size(), run.app().task_count() + (tasks_like_a_stage * attempts.size()), [&](std::size_t at) {
    const StageAttempt& attempt = attempts[at];
    StageProfile& profile = profiles[at];
    profile.coverage = coverage_of(attempt);
    const RunStage* stage = run.find_stage(attempt.key.stage_id);
    if (stage == nullptr) {
      const auto original = attempt.rdds.empty() ? by_output.end() : by_output.find(attempt.rdds.front().id);
      profile.label = original == by_output.end() ? plain_name_of(attempt) : original->second->label;
      return;
    }
    profile.label = stage->label;
    profile.cause = held_up.causes.of(*stage);
    profile.standing = held_up.standings[static_cast<std::size_t>(stage - run.stages().data())];
    profile_durations(attempt, profile);
    profile_plan(*stage, profile);
  });
  const auto profile_of = [&](const StageAttempt& attempt) -> StageProfile& {
    return profiles[static_cast<std::size_t>(&attempt - attempts.data())];
  };
  for (std::size_t at = 0; at < findings.size(); ++at) {
    for (const StageClaim& claim :
         findings[at].cause ? std::span(findings[at].stages) : std::span<const StageClaim>()) {
      for (const StageAttempt& attempt : run.app().attempts_of(claim.stage_id)) profile_of(attempt).finding = at;
    }
  }
  // The timeline shades the wait that the finding quotes.
  for (const auto& found : held_up.diagnoses) {
    const auto& [tasks, holdup] = *found.facts.study;
    const auto tail = tail_of(tasks, *holdup);
    profile_of(*tasks.partitions[holdup->worst()].timed.attempt).tail_start_ms =
        tail ? std::optional(rounded(tail->start_ms)) : std::nullopt;
  }
  return profiles;
}

}  // namespace skewscope
