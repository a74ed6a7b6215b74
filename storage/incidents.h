// Incidents: one row per pipeline, step and topic, which is used again when the trouble returns.
#pragma once

#include "storage/runs.h"

namespace skewscope {

enum class Resolution : std::uint8_t { recovered, deleted, by_hand, lapsed, superseded };

constexpr std::array<std::string_view, 5> resolution_names = {"recovered", "deleted", "by-hand", "lapsed",
                                                              "superseded"};

// How bad a trouble is.
struct Gravity {
  Severity severity = Severity::info;
  bool is_fatal = false;  // it made the run fail
  std::int64_t lost_ms = 0;

  bool operator==(const Gravity&) const = default;
};

// Only server/alerts/incident_machine.h moves an incident from one of these to another.
struct IncidentState {
  bool firing = false;
  bool live = false;       // its run is stuck or silent now
  bool diagnosed = false;  // more is known than that a run was
  bool acknowledged = false;
  Gravity told;               // the worst that was announced
  std::int64_t as_of_ms = 0;  // the end of the latest run that bore on it
  std::int64_t absences = 0;  // successful runs in a row that could not tell
  std::optional<Resolution> resolution;

  bool operator==(const IncidentState&) const = default;
};

struct Incident {
  std::int64_t id = 0;
  std::string pipeline;
  std::string step_key;
  std::string step;  // for people. It stays the same while the incident fires
  std::string topic;
  IncidentState state;
  Severity severity = Severity::info;
  std::string headline;
  std::string summary;
  std::string context;
  std::string advice;
  std::string finding_json;
  RunName run;  // the last that bore on it; empty for a census, and once that run is deleted
  std::int64_t first_seen_ms = 0;
  std::int64_t last_seen_ms = 0;
  std::optional<std::int64_t> resolved_ms;
  std::optional<std::int64_t> muted_until_ms;
};

// Gives a new one its id.
void save_incident(Connection& db, Incident& incident);
// Its messages that still wait are sent all the same.
void delete_incident(Connection& db, std::int64_t id);

std::optional<Incident> find_incident(Connection& db, std::int64_t id);
std::optional<Incident> find_incident(Connection& db, std::string_view pipeline, std::string_view step_key,
                                      std::string_view topic);
std::vector<Incident> firing_incidents(Connection& db, std::string_view pipeline);
std::vector<Incident> incidents_of_run(Connection& db, const RunName& run);

// The runs that have shown an incident since its onset.
void add_sighting(Connection& db, std::int64_t incident_id, std::int64_t run_id);
void clear_sightings(Connection& db, std::int64_t incident_id);
std::optional<RunRow> last_other_sighting(Connection& db, std::int64_t incident_id, std::int64_t run_id);

// After a run is analysed: the incidents that point to it take on its pipeline and its steps' keys.
void keep_incidents_with_run(Connection& db, const RunRow& row, const Application& app, const Analysis& analysis);

// The firing ones first, then by when they were last seen. The scope's times keep those that were firing between them.
Page<Incident> list_incidents(Connection& db, std::optional<bool> firing, const Scope& scope, Paging paging);

}  // namespace skewscope
