#include "storage/live_runs.h"

namespace skewscope {

void mark_live(Connection& db, std::int64_t run_id, const Import& import, std::int64_t heard_ms) {
  db.run(
      "REPLACE INTO live_runs (run_id, watch, import_id, heard_ms, backfill)"
      " VALUES (?, ?, (SELECT import_id FROM imports WHERE import_id = ?), ?, ?)",
      run_id, Blob{*import.source.watch}, import.id, heard_ms, import.source.backfill);
}

void mark_abandoned(Connection& db, std::int64_t run_id) {
  db.run("UPDATE live_runs SET abandoned = 1 WHERE run_id = ?", run_id);
}

void mark_over(Connection& db, std::int64_t run_id) { db.run("DELETE FROM live_runs WHERE run_id = ?", run_id); }

std::vector<LiveRunRow> list_live_runs(Connection& db, std::string_view watch) {
  return collect(
      db.query("SELECT run_id, revision, import_id, status IN (?, ?), heard_ms, live_runs.backfill, outcome IS ?"
               " FROM live_runs CROSS JOIN runs USING (run_id) LEFT JOIN imports USING (import_id)"
               " WHERE live_runs.watch = ? AND NOT abandoned",
               ImportStatus::queued, ImportStatus::running, RunOutcome::succeeded, Blob{watch}),
      [](Rows& rows) {
        LiveRunRow row;
        rows.into(row.version.run_id, row.version.revision, row.import_id, row.has_unread_bytes, row.heard_ms,
                  row.backfill, row.has_succeeded);
        return row;
      });
}

}  // namespace skewscope
