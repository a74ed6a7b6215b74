// Turns what runs and censuses show into incidents, and changes in those into messages for the outbox.
// Each function works inside its caller's transaction, so a run is never stored without its alerts.
#pragma once

#include "analyzer/history/census.h"
#include "server/alerts/destination.h"
#include "storage/incidents.h"
#include "storage/outbox.h"
#include "storage/run_library.h"

namespace skewscope {

// Old logs open and close incidents as new ones do, but nobody is told.
enum class Telling : std::uint8_t { aloud, quietly };

class Alerts {
 public:
  Alerts(const AlertSettings& settings, std::string service_url)
      : settings_(settings), service_url_(std::move(service_url)) {}

  const AlertSettings& settings() const { return settings_; }

  // A run that is over, or whose log will tell no more. Only its pipeline's latest says how the pipeline is.
  void on_finished_run(Connection& db, const RunRow& row, const LoadedRun& run, Telling telling) const;

  // A run that is going on, with what is wrong with it now.
  void on_live_run(Connection& db, const RunRow& row, const LoadedRun& run, const std::vector<Signal>& signals) const;

  // A run that was going on when it was deleted.
  void on_deleted_run(Connection& db, const RunRow& row) const;

  // No census: the subject's was deleted.
  void on_census(Connection& db, const std::string& pipeline, const std::string& subject, const Census* census) const;

  // Gives the delivery's id.
  std::int64_t queue_test(Connection& db, const Destination& destination) const;

 private:
  std::vector<Signal> signals_for(Connection& db, const RunRow& row, const LoadedRun& run, bool& is_slow) const;
  void raise(Connection& db, const std::string& pipeline, const RunName& run, const Signal& signal,
             Telling telling) const;
  void resolve(Connection& db, Incident incident, std::string why, Telling telling) const;
  void queue(Connection& db, const Incident& incident, AlertEvent event, const Destination& destination) const;

  const AlertSettings& settings_;
  std::string service_url_;
};

}  // namespace skewscope
