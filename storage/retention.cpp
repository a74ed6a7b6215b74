#include "storage/retention.h"

#include "storage/outbox.h"
#include "storage/runs.h"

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

std::vector<std::int64_t> runs_by_age(Connection& db) {
  return collect(
      db.query("SELECT run_id FROM runs WHERE run_id NOT IN (SELECT run_id FROM live_runs WHERE NOT abandoned)"
               " ORDER BY end_ms"),
      only_column<std::int64_t>);
}

}  // namespace

std::int64_t apply_retention(Database& database, const Retention& retention, const std::stop_token& stop) {
  if (retention.max_age_ms == 0 && retention.max_bytes == 0) return 0;
  const std::int64_t before_ms = retention.max_age_ms > 0 ? now_ms() - retention.max_age_ms : INT64_MIN;
  database.write([&](Connection& db) { delete_old_records(db, before_ms); }, Commit::unsynced);

  const auto delete_if_due = [&](Connection& db, std::int64_t run_id) {
    const auto row = find_run(db, run_id);
    if (!row) return true;
    const bool is_due =
        row->end_ms < before_ms || (retention.max_bytes > 0 && database_bytes(db) > retention.max_bytes);
    if (is_due) delete_run(db, row->run);
    return is_due;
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
