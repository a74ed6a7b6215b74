#include "storage/retention.h"

#include "storage/incidents.h"
#include "storage/outbox.h"

namespace skewscope {
namespace {

std::int64_t database_bytes(Connection& db) {
  return *db.first<std::int64_t>(
      "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, "
      "pragma_page_size");
}

// A watched log's import is the scan's memory of it, so it stays as long as the file does.
void delete_old_records(Connection& db, std::int64_t before_ms) {
  db.run("DELETE FROM imports WHERE watch IS NULL AND finished_ms < ?", before_ms);
  db.run(
      "DELETE FROM deliveries WHERE status != ? AND created_ms < ?"
      " AND NOT EXISTS (SELECT 1 FROM incidents WHERE incident_id = deliveries.incident_id AND firing)",
      DeliveryStatus::pending, before_ms);
  db.run(
      "DELETE FROM incidents WHERE resolved_ms < ? AND coalesce(muted_until_ms, 0) < ?"
      " AND NOT EXISTS (SELECT 1 FROM deliveries WHERE incident_id = incidents.incident_id)",
      before_ms, now_ms());
}

// No run is deleted to make room for the incidents of runs that are gone.
void delete_incidents_without_runs(Connection& db) {
  for (const std::int64_t id : collect(db.query("SELECT incident_id FROM incidents WHERE app_id = '' AND NOT firing"
                                                " AND coalesce(muted_until_ms, 0) < ?",
                                                now_ms()),
                                       only_column<std::int64_t>))
    delete_incident(db, id);
}

// Nor for messages, which take their space only until they are sent.
class WaitingMessages {
 public:
  std::int64_t bytes(Connection& db) {
    Rows rows = db.query(
        "SELECT delivery_id, length(CAST(body AS BLOB)) FROM deliveries WHERE delivery_id > ?"
        " AND (status = ? OR incident_id IS NULL) ORDER BY delivery_id",
        last_id_, DeliveryStatus::pending);
    for (std::int64_t bytes = 0; rows.next(); bytes_ += bytes) rows.into(last_id_, bytes);
    return bytes_;
  }

 private:
  std::int64_t last_id_ = 0;
  std::int64_t bytes_ = 0;
};

bool is_too_large(Connection& db, std::int64_t max_bytes, WaitingMessages& waiting) {
  if (max_bytes == 0 || database_bytes(db) <= max_bytes) return false;
  delete_incidents_without_runs(db);
  return database_bytes(db) - waiting.bytes(db) > max_bytes;
}

std::vector<std::int64_t> runs_by_age(Connection& db) {
  return collect(
      db.query("SELECT run_id FROM runs WHERE run_id NOT IN (SELECT run_id FROM live_runs WHERE NOT abandoned)"
               " ORDER BY end_ms"),
      only_column<std::int64_t>);
}

}  // namespace

std::int64_t apply_retention(Database& database, const Retention& retention, const BeforeDeleting& before_deleting,
                             const std::stop_token& stop) {
  if (retention.max_age_ms == 0 && retention.max_bytes == 0) return 0;
  const std::int64_t before_ms = retention.max_age_ms > 0 ? now_ms() - retention.max_age_ms : INT64_MIN;
  database.write(
      [&](Connection& db) {
        delete_old_records(db, before_ms);
        if (retention.max_bytes > 0 && database_bytes(db) > retention.max_bytes)
          db.run("DELETE FROM deliveries WHERE incident_id IS NULL AND status != ?", DeliveryStatus::pending);
      },
      Commit::unsynced);

  WaitingMessages waiting;
  const auto delete_if_due = [&](Connection& db, std::int64_t run_id) {
    const auto row = find_run(db, run_id);
    if (!row) return true;
    if (row->end_ms >= before_ms && !is_too_large(db, retention.max_bytes, waiting)) return false;
    if (before_deleting) before_deleting(db, *row);
    delete_run(db, row->run);
    return true;
  };
  std::int64_t deleted = 0;
  for (const std::int64_t run_id : database.read(runs_by_age)) {
    if (stop.stop_requested()) break;
    if (!database.write([&](Connection& db) { return delete_if_due(db, run_id); }, Commit::unsynced)) break;
    ++deleted;
  }
  return deleted;
}

}  // namespace skewscope
