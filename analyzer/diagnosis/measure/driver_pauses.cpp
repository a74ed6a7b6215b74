#include "analyzer/diagnosis/measure/driver_pauses.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>

#include "analyzer/stats/estimates.h"

namespace skewscope {
namespace {

using Pauses = std::vector<DriverPause>;

// Puts them in order. Where two overlap, the one that began first keeps the time.
Pauses without_overlaps(Pauses pauses) {
  std::ranges::stable_sort(pauses, {}, &DriverPause::from_ms);
  Pauses apart;
  for (DriverPause& pause : pauses) {
    if (!apart.empty()) pause.from_ms = std::max(pause.from_ms, apart.back().to_ms);
    if (pause.ms() > 0) apart.push_back(pause);
  }
  return apart;
}

Pauses gaps_between_attempts(const Application& app, const Activity& activity) {
  std::vector<std::tuple<double, double, std::int32_t>> spans;
  for (const StageAttempt& attempt : app.stages) {
    const AttemptSpan& span = activity.span_of(attempt);
    if (span.wall_ms() > 0) spans.emplace_back(span.start_ms, span.end_ms, attempt.key.stage_id);
  }
  std::ranges::sort(spans);
  Pauses gaps;
  double busy_to_ms = real(app.start_ms);
  for (const auto& [start_ms, end_ms, stage_id] : spans) {
    if (start_ms > busy_to_ms) gaps.push_back({.from_ms = busy_to_ms, .to_ms = start_ms, .next_stage_id = stage_id});
    busy_to_ms = std::max(busy_to_ms, end_ms);
  }
  if (real(app.end_ms) > busy_to_ms) gaps.push_back({.from_ms = busy_to_ms, .to_ms = real(app.end_ms)});
  return gaps;
}

// When the last stage of each query ended. That of a nested query counts for its root too.
boost::unordered_flat_map<std::int64_t, double> last_stage_ends(const Application& app, const Activity& activity) {
  boost::unordered_flat_map<std::int64_t, double> ends_ms;
  for (const StageAttempt& attempt : app.stages) {
    const AttemptSpan& span = activity.span_of(attempt);
    const Query* query = attempt.query_id && span.wall_ms() > 0 ? app.find_query(*attempt.query_id) : nullptr;
    if (query == nullptr) continue;
    for (const std::int64_t id : {query->id, query->root_id}) ends_ms[id] = std::max(ends_ms[id], span.end_ms);
  }
  return ends_ms;
}

struct ActionPhases {
  Pauses planning;
  Pauses commits;
  double first_ms = HUGE_VAL;
};

ActionPhases phases_of_actions(const Application& app, const Activity& activity) {
  ActionPhases phases;
  const auto stage_ends_ms = last_stage_ends(app, activity);
  for (const Query& query : app.queries) {
    if (query.start_ms < app.start_ms) continue;
    const double start_ms = real(query.start_ms);
    const auto stages = stage_ends_ms.find(query.id);
    const bool has_stages = stages != stage_ends_ms.end();
    // Only the last query may still be running. Any other has lost its end.
    double end_ms = has_stages ? stages->second : start_ms;
    if (query.end_ms || &query == &app.queries.back()) end_ms = real(query.end_ms.value_or(app.end_ms));
    const double planned_ms = has_stages && query.end_ms ? std::min(stages->second, end_ms) : end_ms;
    phases.planning.push_back({DriverPhase::planning, start_ms, planned_ms, query.id});
    phases.commits.push_back({DriverPhase::commit, planned_ms, end_ms, query.id});
    phases.first_ms = std::min(phases.first_ms, start_ms);
  }
  for (const Job& job : app.jobs) {
    if (job.submitted_ms.value_or(0) < app.start_ms) continue;
    const double start_ms = real(job.submitted_ms.value_or(0));
    phases.first_ms = std::min(phases.first_ms, start_ms);
    if (!job.query_id && job.completed_ms)
      phases.planning.push_back({DriverPhase::planning, start_ms, real(*job.completed_ms)});
  }
  return phases;
}

// Moves the parts of `open` that `claims` cover into `settled`, and gives the rest. Both are in order, without
// overlaps.
Pauses settle(const Pauses& open, const Pauses& claims, Pauses& settled) {
  Pauses rest;
  auto claim = claims.begin();
  for (DriverPause gap : open) {
    while (claim != claims.end() && claim->from_ms < gap.to_ms && gap.ms() > 0) {
      if (claim->to_ms <= gap.from_ms) {
        ++claim;
        continue;
      }
      const double from_ms = std::max(gap.from_ms, claim->from_ms);
      if (from_ms > gap.from_ms) rest.push_back({gap.phase, gap.from_ms, from_ms, {}, gap.next_stage_id});
      gap.from_ms = std::min(gap.to_ms, claim->to_ms);
      settled.push_back({claim->phase, from_ms, gap.from_ms, claim->query_id, gap.next_stage_id});
    }
    if (gap.ms() > 0) rest.push_back(gap);
  }
  return rest;
}

}  // namespace

std::vector<DriverPause> driver_pauses(const Application& app, const Activity& activity) {
  ActionPhases phases = phases_of_actions(app, activity);
  Pauses open = gaps_between_attempts(app, activity);
  if (open.empty()) return open;
  Pauses pauses;
  if (open.front().from_ms == real(app.start_ms)) {
    const DriverPause start_up{DriverPhase::start_up, open.front().from_ms,
                               std::min(open.front().to_ms, phases.first_ms)};
    open = settle(open, without_overlaps({start_up}), pauses);
  }
  // A commit comes first, since the query around it, such as a stream's batch, may have more stages to plan.
  open = settle(open, without_overlaps(std::move(phases.commits)), pauses);
  open = settle(open, without_overlaps(std::move(phases.planning)), pauses);
  pauses.insert(pauses.end(), open.begin(), open.end());
  std::ranges::sort(pauses, {}, &DriverPause::from_ms);
  return pauses;
}

bool lacks_jobs(const Application& app) {
  return std::ranges::any_of(app.damage, [](const Damage& damage) {
    return damage.kind == DamageKind::missing_part || damage.kind == DamageKind::compacted ||
           damage.kind == DamageKind::earlier_jobs_dropped;
  });
}

}  // namespace skewscope
