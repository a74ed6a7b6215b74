#include "analyzer/history/dashboard_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "analyzer/model/units.h"
#include "analyzer/stats/estimates.h"

namespace skewscope {
namespace {

// A streaming run repeats its findings and stages without end, and must not drown the other runs.
constexpr std::size_t max_finding_rows = 100;
constexpr std::size_t max_stage_rows = 20;

struct Wait {
  std::int64_t start_ms = 0;
  std::int64_t end_ms = 0;

  double overlap_ms(std::int64_t from_ms, std::int64_t to_ms) const {
    return std::max(0.0, real(std::min(end_ms, to_ms)) - real(std::max(start_ms, from_ms)));
  }
};

double held_core_ms(const Application& app, Wait wait) {
  double total = 0;
  for (const Executor& executor : app.executors)
    total += executor.cores * wait.overlap_ms(executor.added_ms, executor.removed_ms.value_or(app.end_ms));
  return total;
}

// Tasks of every stage count: cores that another job used meanwhile were not lost.
double idle_core_ms(const Application& app, Wait wait) {
  double busy_ms = 0;
  for (const StageAttempt& stage : app.stages) {
    if (wait.overlap_ms(stage.submitted_ms.value_or(app.start_ms), stage.completed_ms.value_or(app.end_ms)) == 0)
      continue;
    for (std::size_t row = 0; row < stage.tasks.size(); ++row) {
      const double ms = wait.overlap_ms(stage.tasks.get(TaskField::launch_ms, row), stage.tasks.end_ms(row));
      if (ms == 0) continue;
      const Executor& executor = app.executors.at(static_cast<std::size_t>(stage.tasks.get(TaskField::executor, row)));
      busy_ms += ms * executor.cores / std::max(1, executor.slots);
    }
  }
  return std::max(0.0, held_core_ms(app, wait) - busy_ms);
}

// The ends of the skewed stages, each as long as the time that it lost, without overlaps.
std::vector<Wait> skew_waits(const Application& app, std::span<const Finding> findings) {
  std::vector<Wait> waits;
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::info || !finding.cause || !is_data_skew(*finding.cause)) continue;
    const std::int64_t end_ms = app.attempts_of(finding.stage->stage_id).back().completed_ms.value_or(app.end_ms);
    waits.push_back({std::max(app.start_ms, end_ms - finding.lost_ms), end_ms});
  }
  std::ranges::sort(waits, {}, &Wait::start_ms);
  std::vector<Wait> merged;
  for (const Wait& wait : waits) {
    if (merged.empty() || wait.start_ms > merged.back().end_ms) merged.push_back(wait);
    else merged.back().end_ms = std::max(merged.back().end_ms, wait.end_ms);
  }
  return merged;
}

RunCosts costs_of(const Application& app, const Analysis& analysis) {
  RunCosts costs{.core_ms = rounded(held_core_ms(app, {app.start_ms, app.end_ms}))};
  for (const StageAttempt& stage : app.stages) costs.tasks += static_cast<std::int64_t>(stage.tasks.size());
  double idle_ms = 0;
  for (const Wait& wait : skew_waits(app, analysis.findings)) {
    costs.skew_ms += std::max<std::int64_t>(0, wait.end_ms - wait.start_ms);
    idle_ms += idle_core_ms(app, wait);
  }
  costs.skew_core_ms = rounded(idle_ms);
  return costs;
}

FindingRow finding_row_of(const Application& app, const Analysis& analysis, const Finding& finding) {
  FindingRow row{.rule = finding.rule,
                 .severity = finding.severity,
                 .cause = finding.cause,
                 .title = finding.title,
                 .keys = fmt::to_string(fmt::join(finding.keys, ",")),
                 .hot_key = finding.hot_key,
                 .lost_ms = finding.lost_ms};
  if (finding.stage) {
    row.stage_id = finding.stage->stage_id;
    row.stage_attempt_id = finding.stage->attempt_id;
    row.step = step_key_of(app, analysis, *finding.stage);
  }
  if (!finding.fixes.empty()) {
    row.fix = finding.fixes.front().kind;
    row.fix_title = finding.fixes.front().title;
    row.saving_ms = finding.fixes.front().saving_ms;
  }
  return row;
}

std::vector<StageRow> uneven_stage_rows(const Application& app, const Analysis& analysis) {
  // Among tasks of a few milliseconds any ratio can occur, and none matters.
  constexpr double min_tail_ms = 1000;
  std::vector<std::tuple<bool, double, std::size_t>> ranked;
  for (std::size_t at = 0; at < app.stages.size(); ++at) {
    const StageAttempt& stage = app.stages[at];
    const StageProfile& profile = analysis.stages[at];
    const std::int64_t end_ms = stage.completed_ms.value_or(app.end_ms);
    const double tail_ms =
        (real(end_ms) - real(stage.submitted_ms.value_or(end_ms))) * (1 - (1 / profile.duration_ratio.value_or(1)));
    const bool is_uneven = profile.band != SkewBand::ordinary && tail_ms >= min_tail_ms;
    if (stage.tasks.size() > 0 && (profile.cause || profile.skew_join || is_uneven))
      ranked.emplace_back(profile.cause.has_value(), std::max(0.0, tail_ms), at);
  }
  std::ranges::sort(ranked, std::greater());
  std::vector<StageRow> rows;
  for (const auto& entry : ranked | std::views::take(max_stage_rows)) {
    const StageAttempt& stage = app.stages[std::get<2>(entry)];
    const StageProfile& profile = analysis.stages[std::get<2>(entry)];
    StageRow row{step_of_stage(stage, app.end_ms), stage.num_tasks, profile.cause, {}, profile.skew_join};
    row.step.label = profile.label;
    row.step.key = step_key_of(app, analysis, stage.key);
    for (const Finding& finding : analysis.findings) {
      if (finding.cause && finding.stage->stage_id == stage.key.stage_id) row.severity = finding.severity;
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

DashboardRows dashboard_rows_of(const Application& app, const Analysis& analysis) {
  DashboardRows rows{.costs = costs_of(app, analysis), .stages = uneven_stage_rows(app, analysis)};
  for (const Finding& finding : analysis.findings | std::views::take(max_finding_rows))
    rows.findings.push_back(finding_row_of(app, analysis, finding));
  return rows;
}

}  // namespace skewscope
