// Any order of events keeps the promises of docs/alerts.md.
#include "server/alerts/incident_machine.h"

#include <doctest/doctest.h>

#include <map>
#include <random>

namespace skewscope::test {
namespace {

// One incident, one destination, and what that has heard.
struct MachineTrial {
  explicit MachineTrial(unsigned seed) : random(seed) {}

  bool one_in(unsigned count) { return random() % count == 0; }

  Observation any_observation(bool is_calm) {
    Observation seen{.sight = is_calm ? Sight::absent : static_cast<Sight>(random() % 5),
                     .is_own = !is_calm && one_in(3)};
    seen.gravity = {one_in(2) ? Severity::warning : Severity::critical, seen.sight == Sight::shown && one_in(6),
                    static_cast<std::int64_t>(random() % 40'000)};
    clock_ms += 1000;
    if (seen.sight != Sight::stalled && !one_in(8)) seen.end_ms = one_in(5) ? clock_ms - 20'000 : clock_ms;
    seen.is_outdated = seen.sight == Sight::shown && one_in(8);
    return seen;
  }

  void tell(Transition transition) {
    ++transitions[transition];
    const bool is_silenced = is_muted || state.acknowledged;
    const auto event = message_for(transition, {was_told, true, is_silenced});
    if (event && *event != AlertEvent::onset) CHECK(was_told);
    if (event == AlertEvent::onset) CHECK_FALSE(was_told);
    if (event && is_silenced) CHECK(is_an_end(*event));
    if (transition == Transition::onset && !is_muted) CHECK(event == AlertEvent::onset);
    if (event) was_told = !is_an_end(*event);
    // Nobody is left believing in an incident that is over.
    CHECK((state.firing || !was_told));
    CHECK((state.firing || !state.live));
    CHECK_FALSE((state.firing && state.resolution));
  }

  void check_ends(const IncidentState& before, const Observation& seen, Transition transition) const {
    if (transition == Transition::recovery) {
      CHECK(seen.sight == Sight::healthy);
      CHECK((seen.is_own || (!before.live && seen.end_ms.value_or(INT64_MAX) >= before.as_of_ms)));
    }
    if (transition == Transition::closed) CHECK(before.absences == absences_until_lapse - 1);
    CHECK((before.firing && !state.firing) == (transition == Transition::recovery || transition == Transition::closed));
    CHECK((!before.firing && state.firing) == (transition == Transition::onset));
    if (seen.gravity.is_fatal) CHECK(state.firing);
    if (!seen.end_ms) CHECK(state.as_of_ms == before.as_of_ms);
  }

  // The same night again, with its stuck stage, is never worse.
  void check_rerun(Observation seen) const {
    IncidentState rerun = state;
    if (seen.sight != Sight::shown || !rerun.firing || rerun.live || !rerun.diagnosed) return;
    seen.end_ms = clock_ms + 1;
    seen.is_outdated = seen.is_own = false;
    CHECK(observe(rerun, {.sight = Sight::stalled, .gravity = {Severity::critical, false, 1'000'000}}) ==
          Transition::restated);
    seen.is_own = true;
    CHECK(observe(rerun, seen) == Transition::restated);
  }

  void step(bool is_calm) {
    if (one_in(25)) is_muted = !is_muted;
    if (one_in(25) && state.firing) state.acknowledged = true;
    if (one_in(30)) return tell(close_incident(state, one_in(2) ? Resolution::by_hand : Resolution::deleted));
    const IncidentState before = state;
    const Observation seen = any_observation(is_calm);
    const Transition transition = observe(state, seen);
    tell(transition);
    check_ends(before, seen, transition);
    if (transition != Transition::none && transition != Transition::counted) check_rerun(seen);
    lapses += state.resolution == Resolution::lapsed ? 1 : 0;
  }

  std::mt19937 random;
  IncidentState state;
  std::int64_t clock_ms = 1'000'000;
  bool was_told = false;
  bool is_muted = false;
  int lapses = 0;
  std::map<Transition, int> transitions;
};

}  // namespace

TEST_CASE("the incident machine keeps its promises under any order of events") {
  std::map<Transition, int> reached;
  int lapses = 0;
  for (unsigned seed = 1; seed <= 200; ++seed) {
    CAPTURE(seed);
    MachineTrial trial(seed);
    for (int step = 0; step < 200; ++step) trial.step(step % 100 >= 80);
    reached.merge(trial.transitions);
    lapses += trial.lapses;
  }
  CHECK(reached.size() == static_cast<std::size_t>(Transition::closed) + 1);
  CHECK(lapses > 0);
}

}  // namespace skewscope::test
