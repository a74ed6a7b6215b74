#include "analyzer/history/signals.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/diagnosis/measure/user_code.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

std::string run_headline(const Outline& run, const Judgement& judgement) {
  constexpr std::array<std::string_view, 3> verbs = {"took", "failed after", "has a log that stops after"};
  std::string headline =
      fmt::format("{} {}", name_in(verbs, run.outcome), human_time(static_cast<double>(run.duration_ms)));
  if (judgement.usual) headline += ", usually " + human_time(static_cast<double>(judgement.usual->duration_ms));
  return headline;
}

std::string changes_since_healthy(std::span<const Outline> runs, const Judgement& judgement) {
  if (!judgement.usual) return {};
  const std::vector<Change> changes = changes_between(runs[judgement.usual->last_healthy], runs.back());
  constexpr std::size_t max_changes_told = 4;
  std::string text;
  for (const Change& change : std::span(changes).first(std::min(changes.size(), max_changes_told)))
    text = sentences({text, change.text + "."});
  const std::vector<std::string> same = unchanged_kinds(changes);
  return sentences({text, same.empty() ? ""
                                       : fmt::format("No change in {} since {}.", human_list(same),
                                                     day_of_run(runs, judgement.usual->last_healthy))});
}

Finding growth_finding(const Application& app, const Analysis& analysis, const Step& step, const GrownSkew& grown) {
  Finding finding{.rule = "skew-onset",
                  .severity = Severity::warning,
                  .title = fmt::format("One task of {} read {} of the rows, usually {}.", named(step.label),
                                       human_share(step.largest_share), human_share(grown.usual_share)),
                  .explanation =
                      "The data has become uneven. Look upstream for a key that has grown, before the "
                      "runtime follows.",
                  .evidence = {fmt::format("It read {}, {} the median; usually {}.",
                                           counted(static_cast<double>(step.largest_task_rows), "row"),
                                           human_ratio(step.row_skew), human_ratio(grown.usual_row_skew))},
                  .lost_ms = std::max<std::int64_t>(0, step.largest_task_ms - step.median_task_ms)};
  place_on_stage(finding, app, analysis, *app.find_stage(step.stage));
  return finding;
}

Finding regression_finding(const Outline& run, const Outline& healthy, const Usual& usual) {
  Finding finding{.rule = std::string(regression_topic),
                  .severity = Severity::warning,
                  .title = fmt::format("The run took {} longer than usual.",
                                       human_time(static_cast<double>(run.duration_ms - usual.duration_ms))),
                  .explanation = "No held-up stage explains it. Compare the run with the last healthy one.",
                  .lost_ms = run.duration_ms - usual.duration_ms};
  for (const StepPair& pair : compare(healthy, run).steps) {
    if (pair.added_ms() < finding.lost_ms / 10) continue;
    finding.evidence.push_back(fmt::format("{} took {} longer.", named(pair.either().label),
                                           human_time(static_cast<double>(pair.added_ms()))));
  }
  return finding;
}

Finding failure_finding(const Analysis& analysis) {
  return {.rule = "run-failed",
          .severity = Severity::critical,
          .title =
              worst_severity(analysis) > Severity::info ? "The run failed, and no finding says why." : analysis.verdict,
          .explanation = "Look at the end of the driver's log.",
          .is_fatal = true};
}

}  // namespace

void place_on_stage(Finding& finding, const Application& app, const Analysis& analysis, const StageAttempt& stage) {
  const StageProfile& profile = analysis.stages[static_cast<std::size_t>(&stage - app.stages.data())];
  finding.stage = stage.key;
  finding.query_id = stage.query_id;
  const Query* query = stage.query_id ? app.find_query(*stage.query_id) : nullptr;
  if (const auto place = place_of(stage, query)) finding.call_site = place->file_and_line();
  finding.node = profile.node;
  finding.operator_kind = profile.operator_kind;
  finding.keys = profile.keys;
}

std::vector<Signal> signals_of(const Application& app, const Analysis& analysis, std::span<const Outline> runs,
                               std::span<const Judgement> judgements) {
  const Outline& run = runs.back();
  const Judgement& judgement = judgements.back();
  const std::string headline = run_headline(run, judgement);
  const std::string changes = changes_since_healthy(runs, judgement);
  std::vector<Signal> signals;
  const auto add = [&](const std::string& step, std::string_view topic, const Finding& finding) {
    if (std::ranges::any_of(signals, [&](const Signal& other) { return other.step == step && other.topic == topic; }))
      return;
    const auto onset = topic == skew_topic ? onset_of(runs, judgements, step) : std::nullopt;
    signals.push_back({step, std::string(topic), headline,
                       sentences({onset ? fmt::format("Began {}.", day_of_run(runs, *onset)) : "", changes}), finding});
  };

  const auto tells_failure = [](const Finding& finding) {
    return finding.is_fatal && finding.severity > Severity::info;
  };
  if (run.outcome == RunOutcome::failed && std::ranges::none_of(analysis.findings, tells_failure))
    add("", failure_topic, failure_finding(analysis));
  std::int64_t explained_ms = 0;
  for (const Finding& finding : analysis.findings) {
    if (finding.severity == Severity::info) continue;
    add(finding.stage ? step_key_of(app, analysis, *finding.stage) : "", topic_of(finding), finding);
    if (finding.cause) explained_ms += finding.lost_ms;
  }
  for (const GrownSkew& grown : judgement.grown)
    add(grown.step, skew_topic, growth_finding(app, analysis, *run.find_step(grown.step), grown));
  // A slow run that its findings account for is told with them, and not a second time.
  if (judgement.regression && 2 * explained_ms < run.duration_ms - judgement.usual->duration_ms)
    add("", regression_topic, regression_finding(run, runs[judgement.usual->last_healthy], *judgement.usual));
  return signals;
}

}  // namespace skewscope
