#include "server/alerts/alerts.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/history/stuck.h"
#include "analyzer/report/json_report.h"
#include "server/access.h"
#include "server/alerts/messages.h"
#include "storage/pipelines.h"

namespace skewscope {
namespace {

// One bad run must not flood a channel. Its report has the rest.
constexpr std::size_t max_incidents_opened_by_a_run = 5;

const Signal* signal_for(const std::vector<Signal>& signals, const Incident& incident) {
  const auto found = std::ranges::find_if(
      signals, [&](const Signal& signal) { return signal.step == incident.step && signal.topic == incident.topic; });
  return found == signals.end() ? nullptr : &*found;
}

std::string advice_of(const Finding& finding) {
  if (finding.fixes.empty()) return finding.explanation;
  const Fix& fix = finding.fixes.front();
  return fix.saving_ms ? fmt::format("{}: saves about {}.", fix.title, human_time(static_cast<double>(*fix.saving_ms)))
                       : fix.title + ".";
}

std::string alert_finding_json(const Finding& finding) {
  JsonWriter json;
  write_finding(json, finding);
  return json.take();
}

void describe_incident(Incident& incident, const Signal& signal) {
  incident.finding_json = alert_finding_json(signal.finding);
  incident.step = signal.step;
  incident.topic = signal.topic;
  incident.firing = true;
  incident.live = signal.live;
  incident.severity = signal.finding.severity;
  incident.headline = signal.headline;
  incident.summary = signal.finding.title;
  incident.context = signal.context;
  incident.advice = advice_of(signal.finding);
  incident.last_seen_ms = now_ms();
  incident.resolved_ms.reset();
}

// Twice the loss, so that ordinary variation from night to night is no news.
bool is_worse(const Signal& signal, const Incident& incident) {
  constexpr std::int64_t min_added_ms = 5000;
  return signal.finding.severity > incident.told_severity ||
         signal.finding.lost_ms - incident.told_lost_ms >= std::max(incident.told_lost_ms, min_added_ms);
}

bool has_running_step(const LoadedRun& run, const std::string& step) {
  return std::ranges::any_of(run.app.stages, [&](const StageAttempt& stage) {
    return stage.status == StageStatus::active && step_key_of(run.app, run.analysis, stage.key) == step;
  });
}

bool is_live_in(const Incident& incident, const RunRow& row) { return incident.live && incident.run == row.run; }

}  // namespace

std::vector<Signal> Alerts::signals_for(Connection& db, const RunRow& row, const LoadedRun& run, bool& is_slow) const {
  const std::vector<Outline> runs = outlines_until(db, row, 2 * trend_window_runs);
  const std::vector<Judgement> judgements = judge_runs(runs);
  is_slow = judgements.back().regression;
  std::vector<Signal> signals = signals_of(run.app, run.analysis, runs, judgements);
  const std::vector<Census> censuses = list_censuses(db, row.pipeline);
  for (Signal& signal : signals) {
    if (const auto known = name_hot_key(signal.finding, censuses)) {
      signal.context = sentences({fmt::format("By the census of {}, the key is {}.", named(known->census->table),
                                              named(key_text(*known->key))),
                                  signal.context});
    }
  }
  return signals;
}

void Alerts::on_finished_run(Connection& db, const RunRow& row, const LoadedRun& run, Telling telling) const {
  const bool is_latest = !has_later_run(db, row);
  const std::vector<Incident> firing = firing_incidents(db, row.pipeline);
  if (!is_latest && std::ranges::none_of(firing, [&](const Incident& each) { return is_live_in(each, row); })) return;
  bool is_slow = false;
  std::vector<Signal> signals = signals_for(db, row, run, is_slow);

  for (const Incident& incident : firing) {
    const bool is_own = is_live_in(incident, row);
    const Signal* signal = signal_for(signals, incident);
    if (incident.topic == census_topic || (!is_own && (!is_latest || incident.live))) {
      // This run has no say in it.
    } else if (signal != nullptr) {
      raise(db, row.pipeline, row.run, *signal, is_own ? Telling::aloud : telling);
    } else if (is_own) {
      resolve(db, incident,
              run.app.completed || row.outcome == RunOutcome::succeeded
                  ? "The run has ended, and its log shows no data skew there."
                  : "The log stopped growing, so its driver is taken to have died.",
              Telling::aloud);
    } else if (row.outcome == RunOutcome::succeeded && !(is_slow && incident.topic == regression_topic)) {
      Incident recovered = incident;
      recovered.run = row.run;
      resolve(db, std::move(recovered), "The latest run no longer shows it.", telling);
    }
    if (signal != nullptr) signals.erase(signals.begin() + (signal - signals.data()));
  }
  if (!is_latest) return;
  for (const Signal& signal : std::span(signals).first(std::min(signals.size(), max_incidents_opened_by_a_run)))
    raise(db, row.pipeline, row.run, signal, telling);
}

void Alerts::on_live_run(Connection& db, const RunRow& row, const LoadedRun& run,
                         const std::vector<Signal>& signals) const {
  for (const Incident& incident : firing_incidents(db, row.pipeline)) {
    if (!is_live_in(incident, row) || signal_for(signals, incident) != nullptr) continue;
    if (incident.topic == silence_topic) {
      resolve(db, incident, "Its log is growing again.", Telling::aloud);
    } else if (!has_running_step(run, incident.step)) {
      bool is_slow = false;
      const std::vector<Signal> diagnosed = signals_for(db, row, run, is_slow);
      const Signal* signal = signal_for(diagnosed, incident);
      if (signal == nullptr) {
        resolve(db, incident, "The stage has ended, and shows no data skew.", Telling::aloud);
        continue;
      }
      Signal ended = *signal;
      ended.headline = "is past its stuck stage";
      raise(db, row.pipeline, row.run, ended, Telling::aloud);
    }
  }
  for (const Signal& signal : std::span(signals).first(std::min(signals.size(), max_incidents_opened_by_a_run)))
    raise(db, row.pipeline, row.run, signal, Telling::aloud);
}

void Alerts::on_deleted_run(Connection& db, const RunRow& row) const {
  for (const Incident& incident : firing_incidents(db, row.pipeline)) {
    if (is_live_in(incident, row)) resolve(db, incident, "The run was deleted.", Telling::aloud);
  }
}

void Alerts::on_census(Connection& db, const std::string& pipeline, const std::string& subject,
                       const Census* census) const {
  if (const auto signal = census != nullptr ? census_signal(*census, settings_.hot_key_share) : std::nullopt)
    return raise(db, pipeline, {}, *signal, Telling::aloud);
  if (const auto incident = find_incident(db, pipeline, subject, census_topic); incident && incident->firing) {
    resolve(db, *incident, census != nullptr ? "The latest census has no hot key." : "The census was deleted.",
            Telling::aloud);
  }
}

void Alerts::raise(Connection& db, const std::string& pipeline, const RunName& run, const Signal& signal,
                   Telling telling) const {
  Incident incident = find_incident(db, pipeline, signal.step, signal.topic).value_or(Incident{.pipeline = pipeline});
  const bool is_onset = !incident.firing;
  const bool is_settled = incident.live && !signal.live && !is_onset;
  // While one run stays stuck its loss only grows, which is no news.
  const bool has_worsened = !is_onset && !incident.live && is_worse(signal, incident);
  const bool is_news = is_onset || is_settled || has_worsened;
  if (is_onset) {
    incident.first_seen_ms = now_ms();
    incident.acknowledged = false;
  }
  const bool is_silenced = telling == Telling::quietly || incident.acknowledged || incident.muted_until_ms > now_ms();

  std::vector<std::pair<const Destination*, AlertEvent>> messages;
  for (const Destination& destination : settings_.destinations) {
    const bool was_told = !is_onset && was_told_firing(db, incident.id, destination.name);
    if (!was_told && destination.takes(pipeline, signal.finding.severity))
      messages.emplace_back(&destination, AlertEvent::onset);
    if (was_told && is_news)
      messages.emplace_back(&destination, is_settled ? AlertEvent::update : AlertEvent::worsening);
  }
  if (is_silenced) messages.clear();
  // A stage that is known for its skew gets stuck in every run. Its diagnosis says more than that.
  if (signal.live && !is_news && messages.empty()) return;

  describe_incident(incident, signal);
  incident.run = run;
  if (is_news) {
    incident.told_severity = signal.finding.severity;
    incident.told_lost_ms = signal.finding.lost_ms;
  }
  save_incident(db, incident);
  for (const auto& [destination, event] : messages) queue(db, incident, event, *destination);
}

// Even when muted: whoever heard that it began must hear that it ended.
void Alerts::resolve(Connection& db, Incident incident, std::string why, Telling telling) const {
  incident.firing = false;
  incident.live = false;
  incident.headline = "is clear again";
  incident.context = std::move(why);
  incident.resolved_ms = now_ms();
  save_incident(db, incident);
  for (const Destination& destination : settings_.destinations) {
    if (telling == Telling::aloud && was_told_firing(db, incident.id, destination.name))
      queue(db, incident, AlertEvent::recovery, destination);
  }
}

void Alerts::queue(Connection& db, const Incident& incident, AlertEvent event, const Destination& destination) const {
  add_delivery(db, delivery_for({random_id(), event, now_ms(), incident, service_url_}, destination));
}

std::int64_t Alerts::queue_test(Connection& db, const Destination& destination) const {
  Incident incident{.pipeline = "Skewscope", .first_seen_ms = now_ms()};
  describe_incident(incident, {.topic = "test",
                               .headline = "can reach this destination",
                               .finding = {.rule = "test",
                                           .severity = Severity::warning,
                                           .title = "Someone asked for this test message. Nothing is wrong."}});
  queue(db, incident, AlertEvent::test, destination);
  return db.last_inserted_id();
}

}  // namespace skewscope
