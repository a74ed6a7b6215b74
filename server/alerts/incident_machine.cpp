#include "server/alerts/incident_machine.h"

#include <algorithm>

namespace skewscope {
namespace {

// Twice the loss, so that ordinary variation from night to night is no news.
bool is_worse(const Gravity& seen, const Gravity& told) {
  constexpr std::int64_t min_added_ms = 5000;
  return seen.severity > told.severity || (seen.is_fatal && !told.is_fatal) ||
         seen.lost_ms - told.lost_ms >= std::max(told.lost_ms, min_added_ms);
}

Transition open_incident(IncidentState& state, const Observation& seen) {
  // Whoever closed it had this run before them.
  if (seen.is_own && state.resolution == Resolution::by_hand && !seen.gravity.is_fatal) return Transition::none;
  const bool is_live = seen.sight == Sight::stalled;
  state = {.firing = true, .live = is_live, .diagnosed = !is_live, .told = seen.gravity, .as_of_ms = state.as_of_ms};
  return Transition::onset;
}

Transition end_incident(IncidentState& state, Resolution why) {
  state.firing = state.live = false;
  state.resolution = why;
  return why == Resolution::recovered ? Transition::recovery : Transition::closed;
}

// A wait is not a loss, and a step that is known for its skew gets stuck in every run: neither is ever worse.
Transition on_stalled(IncidentState& state, const Observation& seen) {
  if (!state.firing) return open_incident(state, seen);
  if (state.live) return seen.is_own ? Transition::ticked : Transition::counted;
  state.live = true;
  return Transition::restated;
}

Transition on_shown(IncidentState& state, const Observation& seen, bool is_old) {
  // A failure needs someone's attention whenever it is found: that run's output is missing.
  if (is_old && !seen.gravity.is_fatal) return state.firing ? Transition::counted : Transition::none;
  if (!state.firing) return open_incident(state, seen);
  state.absences = 0;
  if (!state.diagnosed && (seen.is_own || !state.live)) {
    state.told = seen.gravity;
    state.live = false;
    state.diagnosed = true;
    return Transition::update;
  }
  const bool has_worsened = is_worse(seen.gravity, state.told);
  if (!has_worsened && (is_old || (state.live && !seen.is_own))) return Transition::counted;
  state.live = false;
  state.diagnosed = true;
  if (!has_worsened) return Transition::restated;
  state.told = {std::max(state.told.severity, seen.gravity.severity), state.told.is_fatal || seen.gravity.is_fatal,
                std::max(state.told.lost_ms, seen.gravity.lost_ms)};
  return Transition::worsening;
}

Transition on_not_shown(IncidentState& state, const Observation& seen, bool is_old) {
  if (!state.firing || is_old || (state.live && !seen.is_own)) return Transition::none;
  if (seen.sight == Sight::healthy) return end_incident(state, Resolution::recovered);
  if (std::exchange(state.live, false)) return state.diagnosed ? Transition::stranded : Transition::update;
  if (seen.sight == Sight::absent && !seen.is_own && ++state.absences >= absences_until_lapse)
    return end_incident(state, Resolution::lapsed);
  return Transition::none;
}

}  // namespace

Transition observe(IncidentState& state, const Observation& seen) {
  if (seen.sight == Sight::stalled) return on_stalled(state, seen);
  const bool has_say = seen.is_own && state.firing;
  const bool is_old = !has_say && (seen.is_outdated || seen.end_ms.value_or(INT64_MAX) < state.as_of_ms);
  if (seen.sight == Sight::shown || seen.sight == Sight::healthy)
    state.as_of_ms = std::max(state.as_of_ms, seen.end_ms.value_or(0));
  return seen.sight == Sight::shown ? on_shown(state, seen, is_old) : on_not_shown(state, seen, is_old);
}

Transition close_incident(IncidentState& state, Resolution why) {
  if (!state.firing) return Transition::none;
  if (why == Resolution::deleted) state.as_of_ms = 0;
  return end_incident(state, why);
}

void fall_back(IncidentState& state) { state.live = false; }

std::optional<AlertEvent> message_for(Transition transition, const Audience& audience) {
  // Even when silenced: whoever heard that it began must hear that it ended.
  if (transition == Transition::recovery || transition == Transition::closed) {
    if (!audience.was_told) return std::nullopt;
    return transition == Transition::recovery ? AlertEvent::recovery : AlertEvent::closed;
  }
  if (audience.is_silenced || transition <= Transition::ticked || transition == Transition::stranded)
    return std::nullopt;
  if (transition == Transition::onset || !audience.was_told)
    return audience.takes_it ? std::optional(AlertEvent::onset) : std::nullopt;
  if (transition == Transition::restated) return std::nullopt;
  return transition == Transition::update ? AlertEvent::update : AlertEvent::worsening;
}

}  // namespace skewscope
