#include "storage/imports.h"

#include <fmt/core.h>

#include <algorithm>

namespace skewscope {
namespace {

std::string select_imports(std::string_view clauses) {
  return fmt::format(
      "SELECT import_id, name, watch, path, rolled_run, signature, bytes, modified_ms, backfill, status, crashes,"
      " misses, not_before_ms > 0, created_ms, finished_ms, error FROM imports {}",
      clauses);
}

Import read_import_row(Rows& rows) {
  Import row;
  ImportSource& source = row.source;
  rows.into(row.id, source.name, source.watch, source.path, source.rolled_run, source.signature, source.bytes,
            source.modified_ms, source.backfill, row.status, row.crashes, row.misses, row.was_read_before,
            row.created_ms, row.finished_ms, row.result.error);
  return row;
}

void add_import_details(Connection& db, Import& row) {
  row.result.applications = collect(
      db.query(
          "SELECT app_id, attempt_id, imported.name, already_known, run_id IS NULL FROM import_applications AS imported"
          " LEFT JOIN runs USING (app_id, attempt_id) WHERE import_id = ? ORDER BY imported.rowid",
          row.id),
      [](Rows& rows) {
        ImportedApplication app;
        rows.into(app.run.app_id, app.run.attempt_id, app.name, app.already_known, app.deleted);
        return app;
      });
  row.result.refusals = collect(
      db.query("SELECT name, message FROM import_refusals WHERE import_id = ? ORDER BY rowid", row.id), [](Rows& rows) {
        ImportRefusal refusal;
        rows.into(refusal.name, refusal.message);
        return refusal;
      });
}

// Each look is one step into the index, however long the queue.
std::optional<Import> next_import(Connection& db, const ImportChoice& choice) {
  static const std::string due = fmt::format(
      "INDEXED BY imports_in_turn WHERE status = 0 AND (crashes <= ? OR crashes >= {}) AND watch", max_import_crashes);
  static const std::string oldest_upload =
      select_imports(fmt::format("{} IS NULL AND large <= ? ORDER BY import_id LIMIT 1", due));
  static const std::string newest_log =
      select_imports(fmt::format("{} = ? AND large = ? AND not_before_ms <= ? ORDER BY modified_ms DESC LIMIT 1", due));

  static const std::string growing_log = select_imports(
      "INDEXED BY imports_growing WHERE status = 0 AND growing AND crashes <= ? AND watch = ? AND large = ?"
      " AND not_before_ms <= ? ORDER BY modified_ms DESC LIMIT 1");

  std::optional<Import> next;
  if (choice.uploads) next = first_of(db.query(oldest_upload, choice.crashes, !choice.small_only), read_import_row);
  if (next) return next;
  for (const std::string& watch : choice.watches) {
    for (const bool large : {false, true}) {
      if (large && choice.small_only) continue;
      auto found = first_of(
          db.query(choice.growing_only ? growing_log : newest_log, choice.crashes, Blob{watch}, large, now_ms()),
          read_import_row);
      if (found && (!next || found->source.modified_ms > next->source.modified_ms)) next = std::move(found);
    }
  }
  return next;
}

}  // namespace

std::optional<std::int64_t> queue_import(Connection& db, const ImportSource& source) {
  const auto watch = source.watch ? std::optional(Blob{*source.watch}) : std::nullopt;
  return db.first<std::int64_t>(
      "INSERT INTO imports (name, watch, path, rolled_run, signature, bytes, modified_ms, backfill, created_ms,"
      " large, growing)"
      " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)"
      " ON CONFLICT DO UPDATE SET signature = ?5, bytes = ?6, modified_ms = ?7, backfill = ?8, large = ?10, status = 0,"
      " growing = ?11, error = NULL, finished_ms = NULL WHERE status != 1 RETURNING import_id",
      source.name, watch, Blob{source.path}, source.rolled_run, source.signature, source.bytes, source.modified_ms,
      source.backfill, now_ms(), source.bytes > max_small_import_bytes, source.growing);
}

bool has_due_import(Connection& db, const ImportChoice& choice) { return next_import(db, choice).has_value(); }

std::optional<Import> claim_import(Connection& db, const ImportChoice& choice) {
  std::optional<Import> next = next_import(db, choice);
  if (next) db.run("UPDATE imports SET status = ? WHERE import_id = ?", ImportStatus::running, next->id);
  return next;
}

void finish_import(Connection& db, std::int64_t id, const ImportResult& result, std::int64_t not_before_ms) {
  const ImportStatus status = result.error ? ImportStatus::failed : ImportStatus::done;
  // A scan forgets the import of a log that has vanished, even while it runs.
  if (db.run("UPDATE imports SET status = ?, error = ?, finished_ms = ?, not_before_ms = ?, crashes = 0,"
             " misses = iif(?, misses + 1, 0) WHERE import_id = ?",
             status, result.error, now_ms(), not_before_ms, result.missed, id) == 0)
    return;
  db.run("DELETE FROM import_applications WHERE import_id = ?", id);
  db.run("DELETE FROM import_refusals WHERE import_id = ?", id);
  for (const ImportedApplication& app : result.applications) {
    db.run("INSERT OR IGNORE INTO import_applications VALUES (?, ?, ?, ?, ?)", id, app.run.app_id, app.run.attempt_id,
           app.name, app.already_known);
  }
  for (const ImportRefusal& refusal : result.refusals)
    db.run("INSERT INTO import_refusals VALUES (?, ?, ?)", id, refusal.name, refusal.message);
}

void requeue_import(Connection& db, std::int64_t id) {
  db.run("UPDATE imports SET status = ?, error = NULL, finished_ms = NULL WHERE import_id = ?", ImportStatus::queued,
         id);
}

std::vector<std::int64_t> missed_imports(Connection& db, std::string_view watch, std::int64_t first_rest_ms,
                                         std::int64_t all_before_ms) {
  constexpr std::int64_t max_rest_ms = std::int64_t{6} * 3'600'000;
  return collect(db.query("SELECT import_id FROM imports INDEXED BY imports_missed WHERE status = 3 AND misses > 0"
                          " AND watch = ? AND (finished_ms < ? OR finished_ms + min(? << min(misses - 1, 24), ?) <= ?)",
                          Blob{watch}, all_before_ms, first_rest_ms, max_rest_ms, now_ms()),
                 only_column<std::int64_t>);
}

void recover_imports(Connection& db) {
  db.run("UPDATE imports SET status = ?, crashes = crashes + 1 WHERE status = ?", ImportStatus::queued,
         ImportStatus::running);
}

std::optional<Import> find_import(Connection& db, std::int64_t id) {
  auto found = first_of(db.query(select_imports("WHERE import_id = ?"), id), read_import_row);
  if (found) add_import_details(db, *found);
  return found;
}

Page<Import> list_imports(Connection& db, std::optional<ImportStatus> status, bool only_refused, Paging paging) {
  Conditions where = Conditions().add_if_set("status = ?", status);
  if (only_refused)
    where.add("(status = ? OR import_id IN (SELECT import_id FROM import_refusals))", ImportStatus::failed);
  Page<Import> page;
  page.total = *db.first<std::int64_t>("SELECT count(*) FROM imports " + where.sql(), where.values());
  const std::string sql = select_imports(fmt::format(
      "INDEXED BY imports_by_time {} ORDER BY modified_ms DESC, import_id DESC LIMIT ? OFFSET ?", where.sql()));
  page.items =
      collect(db.query(sql, where.values(), page.total > 0 ? paging.limit : 0, paging.offset), read_import_row);
  for (Import& row : page.items) add_import_details(db, row);
  return page;
}

std::vector<std::string> waiting_uploads(Connection& db) {
  return collect(db.query("SELECT path FROM imports INDEXED BY imports_by_status WHERE status IN (?, ?)"
                          " AND watch IS NULL",
                          ImportStatus::queued, ImportStatus::running),
                 only_column<std::string>);
}

void for_each_seen_log(Connection& db, std::string_view watch, const std::function<void(const SeenLog&)>& take) {
  Rows rows = db.query("SELECT import_id, path, rolled_run, signature FROM imports WHERE watch = ?", Blob{watch});
  for (SeenLog log; rows.next();) {
    rows.into(log.import_id, log.path, log.rolled_run, log.signature);
    take(log);
  }
}

void forget_import(Connection& db, std::int64_t id) { db.run("DELETE FROM imports WHERE import_id = ?", id); }

bool was_scanned(Connection& db, std::string_view watch) {
  return db.first<bool>("SELECT 1 FROM watches WHERE path = ?", Blob{watch}).has_value();
}

void note_scanned(Connection& db, std::string_view watch) {
  db.run("INSERT OR IGNORE INTO watches VALUES (?)", Blob{watch});
}

void keep_only_watches(Connection& db, const std::vector<std::string>& watches) {
  // A source is in `watches` only once its first scan has ended.
  for (const std::string& known :
       collect(db.query("SELECT path FROM watches UNION SELECT watch FROM imports WHERE status = 0 AND watch NOT NULL"),
               only_column<std::string>)) {
    if (std::ranges::count(watches, known) > 0) continue;
    db.run("DELETE FROM imports WHERE watch = ? AND status = ?", Blob{known}, ImportStatus::queued);
    db.run("DELETE FROM watches WHERE path = ?", Blob{known});
  }
}

std::array<std::int64_t, import_status_names.size()> count_imports(Connection& db, std::string_view watch) {
  std::array<std::int64_t, import_status_names.size()> counts{};
  for (std::size_t status = 0; status < counts.size(); ++status) {
    counts[status] =
        *db.first<std::int64_t>("SELECT count(*) FROM imports WHERE status = ? AND watch = ?", status, Blob{watch});
  }
  return counts;
}

}  // namespace skewscope
