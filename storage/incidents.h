// Incidents: one row per pipeline, step and topic, which is used again when the trouble returns.
#pragma once

#include "storage/runs.h"

namespace skewscope {

struct Incident {
  std::int64_t id = 0;
  std::string pipeline;
  std::string step;
  std::string topic;
  bool firing = false;
  bool live = false;  // raised while its run was still going on
  Severity severity = Severity::info;
  std::string headline;
  std::string summary;
  std::string context;
  std::string advice;
  std::string finding_json;
  RunName run;  // where it was last seen; empty for a census
  Severity told_severity = Severity::info;
  std::int64_t told_lost_ms = 0;
  std::int64_t first_seen_ms = 0;
  std::int64_t last_seen_ms = 0;
  std::optional<std::int64_t> resolved_ms;
  bool acknowledged = false;
  std::optional<std::int64_t> muted_until_ms;
};

// Gives a new one its id.
void save_incident(Connection& db, Incident& incident);

std::optional<Incident> find_incident(Connection& db, std::int64_t id);
std::optional<Incident> find_incident(Connection& db, std::string_view pipeline, std::string_view step,
                                      std::string_view topic);
std::vector<Incident> firing_incidents(Connection& db, std::string_view pipeline);

// The firing ones first, then by when they were last seen. The scope's times keep those that were firing between them.
Page<Incident> list_incidents(Connection& db, std::optional<bool> firing, const Scope& scope, Paging paging);

}  // namespace skewscope
