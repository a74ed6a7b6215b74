#include "storage/incidents.h"

#include <fmt/core.h>

namespace skewscope {
namespace {

constexpr std::string_view incident_columns =
    "pipeline, step, topic, firing, live, severity, headline, summary, context, advice, finding, app_id, attempt_id,"
    " told_severity, told_lost_ms, first_seen_ms, last_seen_ms, resolved_ms, acknowledged, muted_until_ms";

// Calls use() with the members, in the order of those columns.
template <class Use>
void with_incident_members(Incident& row, const Use& use) {
  use(row.pipeline, row.step, row.topic, row.firing, row.live, row.severity, row.headline, row.summary, row.context,
      row.advice, row.finding_json, row.run.app_id, row.run.attempt_id, row.told_severity, row.told_lost_ms,
      row.first_seen_ms, row.last_seen_ms, row.resolved_ms, row.acknowledged, row.muted_until_ms);
}

std::string select_incidents(std::string_view clauses) {
  return fmt::format("SELECT incident_id, {} FROM incidents {}", incident_columns, clauses);
}

Incident read_incident_row(Rows& rows) {
  Incident row;
  with_incident_members(row, [&](auto&... members) { rows.into(row.id, members...); });
  return row;
}

}  // namespace

void save_incident(Connection& db, Incident& incident) {
  const std::string sql = fmt::format(
      "INSERT INTO incidents ({0}) VALUES ({1}) ON CONFLICT DO UPDATE SET ({0}) = ({1}) RETURNING incident_id",
      incident_columns, "?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20");
  with_incident_members(incident,
                        [&](const auto&... members) { incident.id = *db.first<std::int64_t>(sql, members...); });
}

std::optional<Incident> find_incident(Connection& db, std::int64_t id) {
  return first_of(db.query(select_incidents("WHERE incident_id = ?"), id), read_incident_row);
}

std::optional<Incident> find_incident(Connection& db, std::string_view pipeline, std::string_view step,
                                      std::string_view topic) {
  return first_of(db.query(select_incidents("WHERE pipeline = ? AND step = ? AND topic = ?"), pipeline, step, topic),
                  read_incident_row);
}

std::vector<Incident> firing_incidents(Connection& db, std::string_view pipeline) {
  return collect(db.query(select_incidents("WHERE pipeline = ? AND firing"), pipeline), read_incident_row);
}

Page<Incident> list_incidents(Connection& db, std::optional<bool> firing, const Scope& scope, Paging paging) {
  const Conditions where =
      Conditions::of({.pipeline = scope.pipeline, .severity = scope.severity, .min_severity = scope.min_severity})
          .add_if_set("firing = ?", firing)
          .add_if_set("(firing OR resolved_ms >= ?)", scope.from_ms)
          .add_if_set("first_seen_ms < ?", scope.to_ms)
          .add_if_set(
              "(SELECT user FROM runs WHERE app_id = incidents.app_id AND attempt_id = incidents.attempt_id) = ?",
              scope.user);
  return page_of(db, "incidents", where, "firing DESC, last_seen_ms DESC", paging,
                 [&](std::int64_t id) { return *find_incident(db, id); });
}

}  // namespace skewscope
