#include "server/alerts/alerts.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/report/json_report.h"
#include "server/access.h"
#include "server/alerts/messages.h"
#include "storage/pipelines.h"

namespace skewscope {
namespace {

// One bad run must not flood a channel. Its report has the rest.
constexpr std::size_t max_incidents_opened_by_a_run = 5;

constexpr std::string_view closed_headline = "has an incident closed";
constexpr std::string_view died_stuck_headline = "stopped while it was stuck";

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
  incident.severity = signal.finding.severity;
  incident.headline = signal.headline;
  incident.summary = signal.finding.title;
  incident.context = signal.context;
  incident.advice = advice_of(signal.finding);
}

Incident incident_for(Connection& db, const std::string& pipeline, const Signal& signal) {
  return find_incident(db, pipeline, signal.step, signal.topic)
      .value_or(Incident{.pipeline = pipeline, .step_key = signal.step, .topic = signal.topic});
}

// A step that is known for any trouble gets stuck because of it.
Incident incident_for_stall(Connection& db, const std::string& pipeline, const Signal& signal) {
  Incident own = incident_for(db, pipeline, signal);
  if (own.state.firing || signal.step.empty()) return own;
  const std::vector<Incident> firing = firing_incidents(db, pipeline);
  const auto known = std::ranges::find(firing, signal.step, &Incident::step_key);
  return known == firing.end() ? own : *known;
}

std::string step_name_in(const LoadedRun* run, const Signal& signal) {
  const StageAttempt* stage =
      run != nullptr && signal.finding.stage ? run->app.find_stage(*signal.finding.stage) : nullptr;
  if (stage == nullptr || signal.step.empty()) return signal.step;
  return step_name_of(run->analysis.stages[static_cast<std::size_t>(stage - run->app.stages.data())]);
}

bool has_running_step(const LoadedRun& run, const std::string& step) {
  return std::ranges::any_of(run.app.stages, [&](const StageAttempt& stage) {
    return stage.status == StageStatus::active && step_key_of(run.app, run.analysis, stage.key) == step;
  });
}

bool is_live_in(const Incident& incident, const RunRow& row) { return incident.state.live && incident.run == row.run; }

// As in a folder that is still being copied. Its pipeline is not known.
bool lacks_its_start(const Application& app) { return app.name.empty() && app.user.empty(); }

std::string fate_of_stalled(const RunRow& row) {
  if (row.outcome == RunOutcome::failed) return "The run has failed.";
  if (row.outcome == RunOutcome::succeeded)
    return "The run has ended, but its log does not show that the step was healthy.";
  return row.abandoned.value_or(true) ? "The log stopped growing, so its driver is taken to have died."
                                      : "The stage has ended, with another trouble than before.";
}

}  // namespace

// Who says so: a run, or else a census.
struct Alerts::Witness {
  const RunRow* row = nullptr;
  const LoadedRun* run = nullptr;
  bool is_over = false;
  Telling telling = Telling::aloud;

  Observation observation(const Incident& incident, Sight sight) const {
    if (row == nullptr) return {.sight = sight};
    const bool is_dated = is_over && !is_dated_in_future(*row);
    return {.sight = sight,
            .end_ms = is_dated ? std::optional(row->end_ms) : std::nullopt,
            .is_own = incident.run == row->run};
  }

  bool has_stopped() const { return is_over && row->outcome == RunOutcome::incomplete; }

  // Those who heard that a run is stuck hear how it ends, however old its log.
  Telling telling_for(const Incident& incident) const {
    return row != nullptr && is_live_in(incident, *row) ? Telling::aloud : telling;
  }
};

void Alerts::on_finished_run(Connection& db, const RunRow& row, const LoadedRun& run, Telling telling) const {
  if (lacks_its_start(run.app)) return;
  const std::vector<std::int64_t> later_ids = later_runs(db, row);
  std::vector<Incident> own = incidents_of_run(db, row.run);
  // A backlog comes the newest first, and all but that one are history.
  if (telling == Telling::quietly && !later_ids.empty() && own.empty()) return;
  std::vector<Outline> later;
  for (const std::int64_t run_id : later_ids) {
    if (auto outline = find_outline(db, run_id)) later.push_back(std::move(*outline));
  }
  const Witness witness{&row, &run, true, telling};
  const RunReading reading(db, row, run);
  for (Incident& incident : own) follow_diagnosis(db, incident, reading);

  std::size_t opened = 0;
  for (const Signal& signal : reading.signals()) {
    Incident incident = incident_for(db, row.pipeline, signal);
    if (!incident.state.firing && opened == max_incidents_opened_by_a_run) continue;
    if (raise(db, incident, signal, witness, reading.is_outdated(signal, later)) == Transition::onset) ++opened;
  }
  for (const Incident& incident : firing_incidents(db, row.pipeline)) {
    if (incident.topic != census_topic && reading.signal_for(incident) == nullptr)
      settle(db, incident, reading.sight_of(db, incident), witness);
  }
}

std::vector<std::optional<std::int64_t>> Alerts::on_live_run(Connection& db, const RunRow& row, const LoadedRun& run,
                                                             std::vector<Signal> signals) const {
  std::vector<std::optional<std::int64_t>> incident_ids(signals.size());
  if (lacks_its_start(run.app)) return incident_ids;
  const Witness witness{&row, &run};
  for (const Incident& incident : incidents_of_run(db, row.run)) {
    if (!incident.state.live || std::ranges::count(signals, incident.step_key, &Signal::step) > 0) continue;
    if (incident.topic == silence_topic) settle(db, incident, Sight::healthy, witness);
    else if (!has_running_step(run, incident.step_key)) settle_stall(db, incident, witness);
  }
  const std::vector<Census> censuses = list_censuses(db, row.pipeline);
  for (std::size_t at = 0; at < std::min(signals.size(), max_incidents_opened_by_a_run); ++at) {
    name_key_in(signals[at], censuses);
    Incident incident = incident_for_stall(db, row.pipeline, signals[at]);
    raise(db, incident, signals[at], witness);
    if (incident.state.firing) incident_ids[at] = incident.id;
  }
  return incident_ids;
}

// The stage is no longer running, and the application is. Until its job has ended, it may yet be tried again.
void Alerts::settle_stall(Connection& db, Incident incident, const Witness& witness) const {
  const RunReading reading(db, *witness.row, *witness.run);
  follow_diagnosis(db, incident, reading);
  if (!incident.state.firing) return;
  if (const Signal* signal = reading.signal_for(incident)) {
    Signal ended = *signal;
    ended.headline = signal->finding.is_fatal ? "has failed in its stuck stage" : "is past its stuck stage";
    raise(db, incident, ended, witness);
  } else if (const Sight sight = reading.sight_of(db, incident);
             sight == Sight::healthy || reading.signal_on_step(incident.step_key) != nullptr) {
    settle(db, incident, sight, witness);
  }
}

// A stuck stage is taken for skew. If it turns out to be something else, it is still the same incident.
void Alerts::follow_diagnosis(Connection& db, Incident& incident, const RunReading& reading) const {
  if (!incident.state.live || incident.state.diagnosed || incident.step_key.empty() ||
      reading.signal_for(incident) != nullptr)
    return;
  const Signal* signal = reading.signal_on_step(incident.step_key);
  if (signal == nullptr) return;
  if (const auto other = find_incident(db, incident.pipeline, signal->step, signal->topic)) {
    if (other->state.firing) {
      close(db, incident, Resolution::superseded, fmt::format("It goes on as incident {}.", other->id));
      incident = *find_incident(db, incident.id);
      return;
    }
    incident.muted_until_ms = std::max(incident.muted_until_ms, other->muted_until_ms);
    delete_incident(db, other->id);
  }
  incident.step_key = signal->step;
  incident.topic = signal->topic;
  save_incident(db, incident);
}

void Alerts::on_deleted_run(Connection& db, const RunRow& row) const {
  for (Incident& incident : incidents_of_run(db, row.run)) {
    if (!incident.state.firing) continue;
    if (const auto other = last_other_sighting(db, incident.id, row.version.run_id)) {
      fall_back(incident.state);
      restate(db, incident, *other);
    } else {
      incident.run = {};
      close(db, incident, Resolution::deleted, "Its runs were deleted. Whether the trouble is over is not known.");
    }
  }
}

void Alerts::on_census(Connection& db, const std::string& pipeline, const std::string& subject,
                       const Census* census) const {
  const auto signal = census != nullptr ? census_signal(*census, settings_.hot_key_share) : std::nullopt;
  if (signal) {
    Incident incident = incident_for(db, pipeline, *signal);
    raise(db, incident, *signal, {});
  } else if (const auto incident = find_incident(db, pipeline, subject, census_topic)) {
    if (census != nullptr) settle(db, *incident, Sight::healthy, {});
    else close(db, *incident, Resolution::deleted, "The census was deleted.");
  }
  // It may name the keys of incidents that are open, or no longer.
  for (Incident& incident : firing_incidents(db, pipeline)) {
    const auto row = find_run(db, incident.run.app_id, incident.run.attempt_id);
    if (row && incident.topic == skew_topic && !incident.state.live) restate(db, incident, *row);
  }
}

void Alerts::close_by_hand(Connection& db, Incident incident) const {
  close(db, std::move(incident), Resolution::by_hand,
        "It was closed by hand. Another run that shows it opens it again.");
}

Transition Alerts::raise(Connection& db, Incident& incident, const Signal& signal, const Witness& witness,
                         bool is_outdated) const {
  const Telling telling = witness.telling_for(incident);
  Observation seen = witness.observation(incident, signal.live ? Sight::stalled : Sight::shown);
  seen.gravity = {signal.finding.severity, signal.finding.is_fatal, signal.finding.lost_ms};
  seen.is_outdated = is_outdated;
  const bool has_died_stuck = witness.has_stopped() && is_live_in(incident, *witness.row);
  const Transition transition = observe(incident.state, seen);
  if (transition == Transition::none) return transition;
  if (transition == Transition::onset) {
    clear_sightings(db, incident.id);
    incident.step = step_name_in(witness.run, signal);
    incident.first_seen_ms = now_ms();
    incident.resolved_ms.reset();
  }
  if (transition != Transition::counted) {
    describe_incident(incident, signal);
    if (has_died_stuck) {
      incident.headline = died_stuck_headline;
      incident.context = sentences({fate_of_stalled(*witness.row), incident.context});
    }
    if (is_outdated) incident.context = sentences({incident.context, "A later run has succeeded."});
    incident.run = witness.row != nullptr ? witness.row->run : RunName();
    incident.last_seen_ms = now_ms();
  }
  announce(db, incident, transition, telling);
  if (witness.row != nullptr) add_sighting(db, incident.id, witness.row->version.run_id);
  return transition;
}

void Alerts::settle(Connection& db, Incident incident, Sight sight, const Witness& witness) const {
  const Telling telling = witness.telling_for(incident);
  // An old log sends nothing, so it must not end what someone is waiting to hear the end of.
  if (telling == Telling::quietly && was_anyone_told(db, incident)) return;
  const Transition transition = observe(incident.state, witness.observation(incident, sight));
  if (transition == Transition::recovery) {
    const bool is_last = firing_incidents(db, incident.pipeline).size() == 1;
    incident.headline = is_last ? "is clear again" : "is over one of its incidents";
    incident.context = "The latest census has no hot key.";
    if (witness.row != nullptr) {
      incident.run = witness.row->run;
      incident.context =
          incident.step_key.empty() ? "The latest run succeeded without it." : "The step has run, and was healthy.";
    }
    if (incident.topic == silence_topic && !witness.is_over) {
      incident.headline = "is no longer silent";
      incident.context = "Its log is growing again.";
    }
  } else if (transition == Transition::closed) {
    incident.headline = closed_headline;
    incident.context =
        fmt::format("The last {} successful runs neither showed it nor showed that it is over.", absences_until_lapse);
  } else if (transition != Transition::none) {
    incident.headline = witness.has_stopped() ? died_stuck_headline : "was stuck";
    incident.context = fate_of_stalled(*witness.row);
  }
  announce(db, incident, transition, telling);
}

// Takes its text from that run again. Nobody is told.
void Alerts::restate(Connection& db, Incident& incident, const RunRow& row) const {
  incident.run = row.run;
  std::shared_ptr<const LoadedRun> run;
  try {
    run = library_.load(row.version);
  } catch (const Error&) {
    return save_incident(db, incident);  // a damaged run leaves the text as it was
  }
  const RunReading reading(db, row, *run);
  if (const Signal* signal = reading.signal_for(incident)) describe_incident(incident, *signal);
  save_incident(db, incident);
  library_.save_notes_in_lists(db, row, run);
}

void Alerts::close(Connection& db, Incident incident, Resolution why, std::string reason) const {
  const Transition transition = close_incident(incident.state, why);
  if (transition == Transition::none) return;
  incident.headline = closed_headline;
  incident.context = std::move(reason);
  announce(db, incident, transition, Telling::aloud);
}

void Alerts::announce(Connection& db, Incident& incident, Transition transition, Telling telling) const {
  if (transition == Transition::recovery || transition == Transition::closed) incident.resolved_ms = now_ms();
  save_incident(db, incident);
  const bool is_silenced =
      telling == Telling::quietly || incident.state.acknowledged || incident.muted_until_ms > now_ms();
  for (const Destination& destination : settings_.destinations) {
    const auto told = last_told_firing(db, incident.id, destination.name);
    const auto event = message_for(
        transition, {told.has_value(), destination.takes(incident.pipeline, incident.severity), is_silenced});
    if (event)
      add_delivery(db, delivery_for({random_id(), *event, now_ms(), incident, service_url_, told ? told->body : ""},
                                    destination));
  }
}

bool Alerts::was_anyone_told(Connection& db, const Incident& incident) const {
  return std::ranges::any_of(settings_.destinations, [&](const Destination& destination) {
    return last_told_firing(db, incident.id, destination.name).has_value();
  });
}

std::int64_t Alerts::queue_test(Connection& db, const Destination& destination) const {
  Incident incident{.pipeline = "Skewscope", .topic = "test", .state = {.firing = true}, .first_seen_ms = now_ms()};
  describe_incident(incident, {.headline = "can reach this destination",
                               .finding = {.rule = "test",
                                           .severity = Severity::warning,
                                           .title = "Someone asked for this test message. Nothing is wrong."}});
  // Whoever presses the button has most likely just mended the destination.
  retry_now(db, destination.name);
  return add_delivery(db, delivery_for({random_id(), AlertEvent::test, now_ms(), incident, service_url_}, destination));
}

}  // namespace skewscope
