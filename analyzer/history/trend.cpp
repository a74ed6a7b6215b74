#include "analyzer/history/trend.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/history/utc_text.h"

namespace skewscope {
namespace {

// More would be slow to follow ordinary growth.
constexpr std::size_t max_baseline_runs = 10;

using Baseline = std::vector<const Outline*>;  // the latest first

template <class Items, class Measure>
auto median_by(const Items& items, const Measure& measure) {
  std::vector<decltype(measure(items.front()))> values;
  values.reserve(items.size());
  for (const auto& item : items) values.push_back(measure(item));
  std::ranges::sort(values);
  return values[values.size() / 2];
}

bool is_healthy(const Outline& run, const Judgement& judgement) {
  return run.outcome == RunOutcome::succeeded && !judgement.regression && judgement.grown.empty();
}

// A lasting change pushes the healthy runs out of the window, and so becomes what is usual.
Baseline baseline_for(std::span<const Outline> runs, std::span<const Judgement> earlier) {
  const std::size_t position = earlier.size();
  Baseline baseline;
  for (std::size_t back = 1; back <= std::min(position, trend_window_runs); ++back) {
    const Outline& run = runs[position - back];
    if (is_healthy(run, earlier[position - back]) && is_same_job(runs[position], run)) baseline.push_back(&run);
    if (baseline.size() == max_baseline_runs) break;
  }
  return baseline;
}

std::optional<GrownSkew> growth_of(const Step& step, const Outline& run, const Baseline& baseline) {
  if (!has_grown_skewed(step, run, 1, 0)) return std::nullopt;
  std::vector<const Step*> earlier;
  for (const Outline* healthy : baseline) {
    if (const Step* same = healthy->find_step(step.key)) earlier.push_back(same);
  }
  if (earlier.empty()) return std::nullopt;
  GrownSkew grown{step.key, median_by(earlier, [](const Step* same) { return same->row_skew; }),
                  median_by(earlier, [](const Step* same) { return same->largest_share; })};
  return has_grown_skewed(step, run, grown.usual_row_skew, grown.usual_share) ? std::optional(grown) : std::nullopt;
}

Judgement judge_run(std::span<const Outline> runs, std::span<const Judgement> earlier) {
  const Outline& run = runs[earlier.size()];
  Judgement judgement;
  if (!earlier.empty()) judgement.changes = changes_between(runs[earlier.size() - 1], run);
  const Baseline baseline = baseline_for(runs, earlier);
  judgement.baseline_runs = baseline.size();
  // Rows, unlike times, hardly vary by chance, so one healthy run shows that they have become uneven.
  for (const Step& step : run.steps) {
    if (auto grown = growth_of(step, run, baseline)) judgement.grown.push_back(std::move(*grown));
  }
  if (baseline.size() < min_baseline_runs && judgement.grown.empty()) return judgement;

  const std::int64_t usual_ms = median_by(baseline, [](const Outline* each) { return each->duration_ms; });
  const std::int64_t spread_ms =
      median_by(baseline, [&](const Outline* each) { return std::abs(each->duration_ms - usual_ms); });
  judgement.usual = {static_cast<std::size_t>(baseline.front() - runs.data()), usual_ms,
                     median_by(baseline, [](const Outline* each) { return each->longest_job_ms; })};
  // Five median deviations are over three standard ones, so an erratic pipeline needs a larger jump.
  judgement.regression = is_much_slower(run.duration_ms, usual_ms) && (run.duration_ms - usual_ms) / 5 > spread_ms;
  return judgement;
}

// Runs that failed or are unfinished neither start nor break a series unless they show the condition.
template <class Holds>
std::optional<std::size_t> start_of_series(std::span<const Outline> runs, const Holds& holds) {
  std::optional<std::size_t> start;
  for (std::size_t at = runs.size(); at-- > 0;) {
    if (holds(at)) start = at;
    else if (runs[at].outcome == RunOutcome::succeeded) break;
  }
  return start;
}

}  // namespace

bool is_same_job(const Outline& run, const Outline& earlier) {
  constexpr std::size_t telling_steps = 12;
  const auto longest = std::span(run.steps).first(std::min(run.steps.size(), telling_steps));
  const auto shared = std::ranges::count_if(longest, [&](const Step& step) { return earlier.find_step(step.key); });
  return 2 * shared >= std::ssize(longest);
}

const GrownSkew* Judgement::find_grown(std::string_view step) const {
  const auto found = std::ranges::find(grown, step, &GrownSkew::step);
  return found == grown.end() ? nullptr : &*found;
}

std::vector<Judgement> judge_runs(std::span<const Outline> runs) {
  std::vector<Judgement> judgements;
  while (judgements.size() < runs.size()) judgements.push_back(judge_run(runs, judgements));
  return judgements;
}

std::optional<std::size_t> onset_of(std::span<const Outline> runs, std::span<const Judgement> judgements,
                                    std::string_view step) {
  return start_of_series(runs, [&](std::size_t at) { return judgements[at].find_grown(step) != nullptr; });
}

std::string day_of_run(std::span<const Outline> runs, std::size_t position) {
  const auto minute = [](const Outline& run) { return run.start_ms / 60'000; };
  const bool is_shared = std::ranges::count(runs, minute(runs[position]), minute) > 1;
  return utc_text(runs[position].start_ms, is_shared ? "%-d %B %Y at %H:%M:%S UTC" : "%-d %B %Y at %H:%M UTC");
}

std::optional<std::string> trend_change(std::span<const Outline> runs, std::span<const Judgement> judgements) {
  const auto slow_since = start_of_series(runs, [&](std::size_t at) { return judgements[at].regression; });
  if (const auto skewed = start_of_series(runs, [&](std::size_t at) { return !judgements[at].grown.empty(); })) {
    const std::string began =
        fmt::format("Skew in {} began on {}", named(judgements[*skewed].grown.front().step), day_of_run(runs, *skewed));
    if (!slow_since) return began + "; the runtime does not show it yet.";
    if (*slow_since <= *skewed) return began + ", and the runs are slower than usual.";
    return fmt::format("{}; the runtime followed on {}.", began, day_of_run(runs, *slow_since));
  }
  if (slow_since) return fmt::format("Runs have been slower than usual since {}.", day_of_run(runs, *slow_since));
  return std::nullopt;
}

}  // namespace skewscope
