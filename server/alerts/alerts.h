// Shows the incidents' state machine what runs and censuses say, and writes down what follows: their text, and messages
// for the outbox. Each function works inside its caller's transaction, so a run is never stored without its alerts.
#pragma once

#include "server/alerts/destination.h"
#include "server/alerts/run_reading.h"

namespace skewscope {

// Old logs open and close incidents as new ones do, but nobody is told.
enum class Telling : std::uint8_t { aloud, quietly };

class Alerts {
 public:
  Alerts(const AlertSettings& settings, RunLibrary& library, std::string service_url)
      : settings_(settings), library_(library), service_url_(std::move(service_url)) {}

  const AlertSettings& settings() const { return settings_; }

  // A run that is over, or whose log will tell no more.
  void on_finished_run(Connection& db, const RunRow& row, const LoadedRun& run, Telling telling) const;

  // A run that is going on, with what is wrong with it now. Gives each signal's incident, if one is firing.
  std::vector<std::optional<std::int64_t>> on_live_run(Connection& db, const RunRow& row, const LoadedRun& run,
                                                       std::vector<Signal> signals) const;

  // Before the run goes.
  void on_deleted_run(Connection& db, const RunRow& row) const;

  // No census: the subject's was deleted.
  void on_census(Connection& db, const std::string& pipeline, const std::string& subject, const Census* census) const;

  void close_by_hand(Connection& db, Incident incident) const;

  // Gives the delivery's id.
  std::int64_t queue_test(Connection& db, const Destination& destination) const;

 private:
  struct Witness;

  Transition raise(Connection& db, Incident& incident, const Signal& signal, const Witness& witness,
                   bool is_outdated = false) const;
  void settle(Connection& db, Incident incident, Sight sight, const Witness& witness) const;
  void follow_diagnosis(Connection& db, Incident& incident, const RunReading& reading) const;
  void settle_stall(Connection& db, Incident incident, const Witness& witness) const;
  void restate(Connection& db, Incident& incident, const RunRow& row) const;
  void close(Connection& db, Incident incident, Resolution why, std::string reason) const;
  void announce(Connection& db, Incident& incident, Transition transition, Telling telling) const;
  bool was_anyone_told(Connection& db, const Incident& incident) const;

  const AlertSettings& settings_;
  RunLibrary& library_;
  std::string service_url_;
};

}  // namespace skewscope
