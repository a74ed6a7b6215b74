#include "analyzer/diagnosis/explain/driver_time.h"

#include "analyzer/diagnosis/explain/loops.h"
#include "analyzer/diagnosis/measure/audience.h"
#include "analyzer/diagnosis/measure/driver_pauses.h"

namespace skewscope {
namespace {

// With their lengths cut to what is lost.
std::vector<DriverPause> pauses_that_count(const Run& run) {
  // Starting the driver and waiting for the first executors take up to this long in the best of runs.
  constexpr double ordinary_start_up_ms = 60'000;
  const bool only_in_queries = is_interactive(run) || lacks_jobs(run.app());
  std::vector<DriverPause> pauses;
  for (DriverPause pause : run.account().pauses) {
    if (only_in_queries && pause.phase != DriverPhase::planning && pause.phase != DriverPhase::commit) continue;
    if (pause.phase == DriverPhase::start_up) pause.from_ms += ordinary_start_up_ms;
    if (pause.ms() > 0) pauses.push_back(pause);
  }
  return pauses;
}

double total_of_pauses(std::span<const DriverPause> pauses) {
  double ms = 0;
  for (const DriverPause& pause : pauses) ms += pause.ms();
  return ms;
}

void read_paused_query(const Query& query, DriverTime& facts) {
  // Catalyst takes seconds for a plan of this size, and longer than in proportion beyond it.
  constexpr double huge_plan_nodes = 1000;
  if (query.plans.empty()) return;
  const PlanIndex plan(query, query.plans.back());
  facts.plan_nodes = plan.size();
  facts.has_huge_plan = facts.plan_nodes >= huge_plan_nodes;
  for (NodeId node = 0; node < plan.size(); ++node) {
    if (plan.is_copy(node)) continue;
    facts.files_read += real(plan.total(node, SqlMetric::files_read).value_or(0));
    facts.files_written += real(plan.total(node, SqlMetric::files_written).value_or(0));
    facts.writes |= plan.kind(node) == NodeKind::write;
  }
}

DriverTime facts_of_pauses(const Run& run, std::span<const DriverPause> pauses) {
  constexpr double one_pause_share = 1.0 / 3;
  DriverTime facts;
  for (const DriverPause& pause : pauses) facts.phases[pause.phase] += pause.ms();
  facts.main = facts.phases.largest_first().front();
  for (const DriverPause& pause : pauses) {
    if (pause.phase != facts.main) continue;
    ++facts.pauses;
    if (pause.ms() > facts.longest.ms()) facts.longest = pause;
  }
  facts.is_one_pause = facts.longest.ms() > one_pause_share * facts.phases[facts.main];
  if (const Query* query = facts.longest.query_id ? run.app().find_query(*facts.longest.query_id) : nullptr)
    read_paused_query(*query, facts);
  return facts;
}

// A commit is known by its query's last stage, and any other pause by the stage that followed it.
const RunStage* stage_beside(const Run& run, const DriverPause& pause) {
  const RunStage* next = pause.next_stage_id ? run.find_stage(*pause.next_stage_id) : nullptr;
  if (!pause.query_id) return next;
  const auto is_own = [&](const RunStage& stage) {
    return stage.query != nullptr && (stage.query->id == pause.query_id || stage.query->root_id == pause.query_id);
  };
  if (pause.phase == DriverPhase::planning) return next != nullptr && is_own(*next) ? next : nullptr;
  const auto last = std::find_if(run.stages().rbegin(), run.stages().rend(), is_own);
  return last != run.stages().rend() ? &*last : nullptr;
}

}  // namespace

std::vector<Found<DriverTime>> explain_driver_time(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  // A stream waits for data by design, and the time of its batches is judged against their trigger.
  if (std::ranges::any_of(run.app().jobs, &Job::streaming)) return {};
  std::vector<DriverPause> pauses = pauses_that_count(run);
  const double other_ms = run.duration_ms() - run.account().kinds[TimeKind::driver];
  const double min_lost_ms =
      std::min(inquiry.options["min_idle_share"] * (other_ms + total_of_pauses(pauses)), always_matters_ms);
  const auto grade = [&] {
    const double ms = total_of_pauses(pauses);
    return ms < min_lost_ms ? std::nullopt : severity_of(run, inquiry.options, ms);
  };
  if (!grade()) return {};
  const ActionLoop loop = told_loop(inquiry);
  std::erase_if(pauses,
                [&](const DriverPause& pause) { return loop.covers(pause.from_ms) && loop.covers(pause.to_ms - 1); });
  const std::optional<Severity> severity = grade();
  if (!severity) return {};

  Found<DriverTime> found{{.part = TimeKind::driver,
                           .lost_ms = total_of_pauses(pauses),
                           .severity = std::min(*severity, Severity::warning)},
                          facts_of_pauses(run, pauses)};
  found.query_id = found.facts.longest.query_id;
  if (const RunStage* stage = stage_beside(run, found.facts.longest)) found.stages = {{stage, found.lost_ms}};
  return {found};
}

}  // namespace skewscope
