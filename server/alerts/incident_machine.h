// The life of an incident, as one state machine. It knows nothing of runs, tables or text; docs/alerts.md has its
// rules.
#pragma once

#include "storage/incidents.h"
#include "storage/outbox.h"

namespace skewscope {

// What a run, or a census, says about one incident.
enum class Sight : std::uint8_t {
  stalled,  // the run is stuck or silent there now
  shown,    // it has the trouble
  healthy,  // the step ran, and had no trouble
  absent,   // it succeeded, but without the step or with another trouble there
  unknown,  // it failed or stopped before it could tell
};

struct Observation {
  Sight sight = Sight::unknown;
  Gravity gravity;
  std::optional<std::int64_t> end_ms;  // of the run; nothing for what has no place in time, and so counts as now
  bool is_own = false;                 // the incident points to this run
  bool is_outdated = false;            // a later run of the step has succeeded
};

enum class Transition : std::uint8_t {
  none,
  counted,   // the run has it too, but is not the one to describe it by
  ticked,    // it is still stalled
  restated,  // it is as bad as before
  stranded,  // the stalled run is over, and the incident was known before
  onset,
  worsening,
  update,
  recovery,
  closed,
};

// A step that runs once a week is not gone after six nights.
constexpr std::int64_t absences_until_lapse = 10;

Transition observe(IncidentState& state, const Observation& seen);

// For any reason but recovery.
Transition close_incident(IncidentState& state, Resolution why);

// The run that it pointed to was deleted, and an earlier one shows it too.
void fall_back(IncidentState& state);

struct Audience {
  bool was_told = false;  // the last that this destination heard is that the incident fires
  bool takes_it = false;
  bool is_silenced = false;
};

std::optional<AlertEvent> message_for(Transition transition, const Audience& audience);

}  // namespace skewscope
