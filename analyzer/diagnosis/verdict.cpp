#include "analyzer/diagnosis/verdict.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/diagnosis/measure/run.h"
#include "analyzer/diagnosis/word/time_words.h"

namespace skewscope {
namespace {

// Every run idles a little between and at the ends of its stages. A third is more than that.
constexpr double large_idle_share = 1.0 / 3;
// Starting a JVM and planning a first query take this long in the best of runs.
constexpr double unavoidable_idle_ms = 10'000;
// Ten minutes matter in a run of any length.
constexpr double always_large_idle_ms = 600'000;

// The time of the jobs that are gone counts as the driver's.
bool lacks_jobs(const Application& app) {
  return std::ranges::any_of(app.damage, [](const Damage& damage) {
    return damage.kind == DamageKind::missing_part || damage.kind == DamageKind::compacted ||
           damage.kind == DamageKind::earlier_jobs_dropped;
  });
}

std::string unexplained_phrase(const TimeAccount& account, TimeKind kind) {
  if (kind != TimeKind::driver) return std::string(words_for(kind).phrase);
  const auto phase = static_cast<DriverPhase>(std::ranges::max_element(account.driver.ms) - account.driver.ms.begin());
  return fmt::format("the driver, above all to {}", words_for(phase).phrase);
}

}  // namespace

std::optional<UnexplainedTime> unexplained_time(const Analysis& analysis) {
  if (analysis.outcome == RunOutcome::failed || worst_severity(analysis) > Severity::info) return std::nullopt;
  TimeByKind idle = analysis.account.kinds;
  idle[TimeKind::work] = 0;
  // Notes are not subtracted: what is too small for a warning does not clear a large part of the run.
  const double large_ms =
      std::clamp(large_idle_share * analysis.account.kinds.total(), unavoidable_idle_ms, always_large_idle_ms);
  if (idle.total() < large_ms) return std::nullopt;
  const auto largest = static_cast<TimeKind>(std::ranges::max_element(idle.ms) - idle.ms.begin());
  return UnexplainedTime{rounded(idle.total()), largest};
}

std::string verdict_of(const Run& run, const Analysis& analysis) {
  const bool has_failed = analysis.outcome == RunOutcome::failed;
  if (worst_severity(analysis) > Severity::info)
    return (has_failed ? "The run failed. " : "") + analysis.findings.front().title;
  if (has_failed) return "The run failed outside any task or query, so the cause is in the driver's own log.";
  const TimeAccount& account = analysis.account;
  const std::string went = where_time_went(account);
  if (run.stages().empty()) return went.empty() ? "The log holds no task." : "The log holds no task. " + went;
  const std::string checked = fmt::format(
      "No {} in {}{}{}", analysis.findings.empty() ? "skew or other finding" : "warning",
      counted(real(run.stages().size()), "stage"), analysis.outcome == RunOutcome::incomplete ? " so far" : "",
      analysis.findings.empty() ? "" : fmt::format(" ({})", counted(real(analysis.findings.size()), "note")));
  if (!analysis.unexplained) return went.empty() ? checked + "." : fmt::format("{}. {}", checked, went);
  if (lacks_jobs(run.app())) return checked + ", but the log lacks a part of the run.";
  const TimeKind largest = analysis.unexplained->largest;
  return fmt::format("{}, but only {} of its {} was work: {} went to {}.", checked,
                     human_share(account.kinds[TimeKind::work] / account.kinds.total()),
                     human_time(account.kinds.total()), human_time(account.kinds[largest]),
                     unexplained_phrase(account, largest));
}

}  // namespace skewscope
