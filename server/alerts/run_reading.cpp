#include "server/alerts/run_reading.h"

#include <algorithm>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/model/text.h"
#include "storage/pipelines.h"

namespace skewscope {

void name_key_in(Signal& signal, std::span<const Census> censuses) {
  signal.context = sentences({add_key_name(signal.finding, censuses), signal.context});
}

RunReading::RunReading(Connection& db, const RunRow& row, const LoadedRun& run)
    : row_(row),
      run_(run),
      runs_(outlines_until(db, row, 2 * trend_window_runs)),
      finished_steps_(finished_steps(run.app, run.analysis)) {
  const std::vector<Judgement> judgements = judge_runs(runs_);
  judgement_ = judgements.back();
  signals_ = signals_of(run.app, run.analysis, runs_, judgements);
  const std::vector<Census> censuses = list_censuses(db, row.pipeline);
  for (Signal& signal : signals_) name_key_in(signal, censuses);
}

const Signal* RunReading::signal_for(const Incident& incident) const {
  const auto found = std::ranges::find_if(signals_, [&](const Signal& signal) {
    return signal.step == incident.step_key && signal.topic == incident.topic;
  });
  return found == signals_.end() ? nullptr : &*found;
}

const Signal* RunReading::signal_on_step(std::string_view step_key) const {
  const auto found =
      std::ranges::find_if(signals_, [&](const Signal& signal) { return is_form_of_step(signal.step, step_key); });
  return found == signals_.end() ? nullptr : &*found;
}

Sight RunReading::sight_of(Connection& db, const Incident& incident) const {
  // What a log lacks may be the trouble.
  if (row_.outcome == RunOutcome::failed || has_damage(run_.app.damage, DamageKind::missing_part))
    return Sight::unknown;
  if (incident.step_key.empty() ? is_healthy_run(db, incident) : is_healthy_step(incident)) return Sight::healthy;
  const bool is_still_slow = incident.topic == regression_topic && judgement_.regression;
  return row_.outcome == RunOutcome::succeeded && !is_still_slow ? Sight::absent : Sight::unknown;
}

bool RunReading::is_healthy_run(Connection& db, const Incident& incident) const {
  if (row_.outcome != RunOutcome::succeeded) return false;
  if (incident.topic == regression_topic && (!judgement_.usual || judgement_.regression)) return false;
  const auto shown_by = find_run(db, incident.run.app_id, incident.run.attempt_id);
  const auto earlier = shown_by ? find_outline(db, shown_by->version.run_id) : std::nullopt;
  return !earlier || is_same_job(*earlier, runs_.back()) ||
         (!earlier->steps.empty() && !runs_.back().steps.empty() && is_same_job(runs_.back(), *earlier));
}

bool RunReading::is_healthy_step(const Incident& incident) const {
  const bool has_run = std::ranges::any_of(
      finished_steps_, [&](const std::string& key) { return is_form_of_step(key, incident.step_key); });
  if (!has_run || signal_on_step(incident.step_key) != nullptr) return false;
  // Skew above usual cannot be seen without a baseline, but even rows can.
  const Step* step = runs_.back().find_step(incident.step_key);
  const bool needs_baseline = contains(incident.finding_json, R"("rule":"skew-onset")");
  return !needs_baseline || judgement_.baseline_runs > 0 || step == nullptr ||
         !has_grown_skewed(*step, runs_.back(), 1, 0);
}

bool RunReading::is_outdated(const Signal& signal, const std::vector<Outline>& later) const {
  return std::ranges::any_of(later, [&](const Outline& run) {
    if (run.outcome != RunOutcome::succeeded) return false;
    if (signal.step.empty()) return is_same_job(runs_.back(), run);
    return std::ranges::any_of(run.steps, [&](const Step& step) { return is_form_of_step(step.key, signal.step); });
  });
}

}  // namespace skewscope
