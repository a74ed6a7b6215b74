// What one run, set beside the others of its pipeline, says about each incident.
#pragma once

#include "server/alerts/incident_machine.h"
#include "storage/run_library.h"

namespace skewscope {

class RunReading {
 public:
  RunReading(Connection& db, const RunRow& row, const LoadedRun& run);

  // The most valuable first, with the keys that a census names.
  const std::vector<Signal>& signals() const { return signals_; }
  const Signal* signal_for(const Incident& incident) const;
  const Signal* signal_on_step(std::string_view step_key) const;

  // For an incident that the run has no signal for.
  Sight sight_of(Connection& db, const Incident& incident) const;

  // Whether one of those runs ran the signal's step and succeeded.
  bool is_outdated(const Signal& signal, const std::vector<Outline>& later) const;

 private:
  bool is_healthy_run(Connection& db, const Incident& incident) const;
  bool is_healthy_step(const Incident& incident) const;

  const RunRow& row_;
  const LoadedRun& run_;
  std::vector<Outline> runs_;  // this one last
  Judgement judgement_;
  std::vector<Signal> signals_;
  std::set<std::string> finished_steps_;
};

// Writes into the signal the key that a census names.
void name_key_in(Signal& signal, std::span<const Census> censuses);

}  // namespace skewscope
