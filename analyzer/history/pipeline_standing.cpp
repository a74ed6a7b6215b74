#include "analyzer/history/pipeline_standing.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "analyzer/diagnosis/prose.h"

namespace skewscope {
namespace {

bool has_same_finding(const Outline& run, const FindingOutline& finding) {
  return std::ranges::any_of(
      run.findings, [&](const FindingOutline& own) { return own.topic == finding.topic && own.step == finding.step; });
}

// What has always been wrong is usual, and still wrong.
std::string standing_finding_text(std::span<const Outline> runs) {
  const FindingOutline& first = runs.back().findings.front();
  const auto newest_first = runs | std::views::reverse;
  const auto count =
      std::ranges::find_if(newest_first, [&](const Outline& run) { return !has_same_finding(run, first); }) -
      newest_first.begin();
  if (count == 1) return first.title;
  return fmt::format("The last {} runs all have the same trouble. In the latest: {}", count, first.title);
}

PipelineStanding standing_of_trend(std::span<const Outline> runs, std::span<const Judgement> judgements,
                                   bool has_ended) {
  const Outline& latest = runs.back();
  const Judgement& judgement = judgements.back();
  std::optional<Severity> worst;
  for (const FindingOutline& finding : latest.findings) worst = std::max(worst, std::optional(finding.severity));
  if (auto change = trend_change(runs, judgements)) {
    if (!has_ended && worst) *change = fmt::format("{} {}", latest.findings.front().title, *change);
    return {*std::move(change),
            std::max(worst.value_or(Severity::info), judgement.regression ? Severity::critical : Severity::warning)};
  }
  if (worst) return {standing_finding_text(runs), worst};
  if (!judgement.usual)
    return {fmt::format("A baseline needs {} earlier healthy runs of the same job.", min_baseline_runs),
            Severity::info};
  const std::string usual = human_time(static_cast<double>(judgement.usual->duration_ms));
  if (latest.outcome != RunOutcome::succeeded)
    return {fmt::format("A healthy run takes about {}.", usual), Severity::info};
  return {fmt::format("Skew and runtime are as usual: about {} a run.", usual), std::nullopt};
}

bool is_troubled_run(const Outline& run, const Judgement& judgement) {
  return run.outcome == RunOutcome::failed || judgement.regression || !judgement.grown.empty();
}

}  // namespace

PipelineStanding pipeline_standing(std::span<const Outline> runs, std::span<const Judgement> judgements,
                                   RunState latest_state) {
  const bool has_ended = latest_state == RunState::succeeded || latest_state == RunState::failed;
  PipelineStanding standing = standing_of_trend(runs, judgements, has_ended);
  const auto after = [&](std::string_view opening, Severity least) {
    return PipelineStanding{fmt::format("{} {}", opening, standing.headline),
                            std::max(standing.severity.value_or(least), least)};
  };
  switch (latest_state) {
    case RunState::failed:
      return after("The latest run failed.", Severity::critical);
    case RunState::running:
      return after("The latest run is still going on.", Severity::info);
    case RunState::incomplete:
      return after("The latest run's log has no end.", Severity::info);
    case RunState::abandoned:
      return after("The latest run's log stopped without an end.", Severity::warning);
    case RunState::succeeded:
      break;
  }
  return standing;
}

std::size_t run_to_compare_with(std::span<const Outline> runs) {
  const std::vector<Judgement> judgements = judge_runs(runs);
  const std::size_t previous = runs.size() - 2;
  const std::optional<Usual>& usual = judgements.back().usual;
  if (!usual) return previous;
  const auto is_gone = [&](const FindingOutline& finding) { return !has_same_finding(runs.back(), finding); };
  const bool was_troubled =
      is_troubled_run(runs[previous], judgements[previous]) || std::ranges::any_of(runs[previous].findings, is_gone);
  return was_troubled && !is_troubled_run(runs.back(), judgements.back()) ? previous : usual->last_healthy;
}

}  // namespace skewscope
