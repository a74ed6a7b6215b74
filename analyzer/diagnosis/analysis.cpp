#include "analyzer/diagnosis/analysis.h"

#include <algorithm>
#include <future>

#include "analyzer/diagnosis/aqe.h"
#include "analyzer/diagnosis/causes/held_up_stages.h"
#include "analyzer/diagnosis/failures.h"
#include "analyzer/diagnosis/rule.h"
#include "analyzer/diagnosis/stage_profile.h"
#include "analyzer/diagnosis/verdict.h"
#include "analyzer/diagnosis/what_if.h"
#include "analyzer/model/parallel.h"
#include "analyzer/model/units.h"

namespace skewscope {
namespace {

// By time lost, except that what made the run fail comes before anything that only made it slow.
void rank(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    return std::tuple(finding.is_fatal, finding.severity > Severity::info, finding.lost_ms);
  });
}

// Findings about one stage overlap, so only its greatest counts.
std::int64_t recoverable_ms(const Run& run, const std::vector<Finding>& findings) {
  std::map<std::int32_t, double> by_stage;
  double total_ms = 0;
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::info) continue;
    double of_run_ms = 0;
    double& counted_ms = finding.stage ? by_stage[finding.stage->stage_id] : of_run_ms;
    total_ms += std::max(0.0, real(finding.lost_ms) - counted_ms);
    counted_ms = std::max(counted_ms, real(finding.lost_ms));
  }
  return rounded(std::min(total_ms, run.duration_ms()));
}

}  // namespace

Analysis analyze(const Application& app, const Thresholds& thresholds) {
  Run run(app);
  // The account, the replays and AQE's decisions need no finding, and on a large run take as long as the rules do.
  const bool is_large = app.task_count() + (tasks_like_a_stage * app.stages.size()) >= tasks_worth_a_thread;
  auto aside = std::async(is_large ? std::launch::async : std::launch::deferred, [&run] {
    run.account();
    return std::pair(what_if_executors(run), join_decisions(run));
  });
  Analysis analysis{.outcome = outcome_of(app), .findings = explain_held_up_stages(run, thresholds)};
  for (const Rule& rule : all_rules()) {
    if (!thresholds.is_enabled(rule.id)) continue;
    analysis.checked.emplace_back(rule.id);
    if (rule.check != nullptr) rule.check(run, RuleOptions(thresholds, rule.id), analysis.findings);
  }
  rank(analysis.findings);
  analysis.recoverable_ms = recoverable_ms(run, analysis.findings);
  analysis.account = run.account();
  analysis.unexplained = unexplained_time(analysis);
  analysis.price = thresholds.price();
  analysis.verdict = verdict_of(run, analysis);
  analysis.stages = profile_stages(run);
  std::tie(analysis.what_if, analysis.joins) = aside.get();
  const auto worst_query = analysis.findings.empty() ? std::nullopt : analysis.findings.front().query_id;
  analysis.skew_settings = run.settings(worst_query ? app.find_query(*worst_query) : nullptr).skew_settings();
  return analysis;
}

std::optional<Severity> worst_severity(const Analysis& analysis) {
  std::optional<Severity> worst;
  for (const Finding& finding : analysis.findings) worst = std::max(worst, std::optional(finding.severity));
  return worst;
}

}  // namespace skewscope
