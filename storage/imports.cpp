#include "storage/imports.h"

#include <fmt/core.h>

#include <algorithm>

namespace skewscope {
namespace {

std::string select_imports(std::string_view clauses) {
  return fmt::format(
      "SELECT import_id, name, watch, path, rolled_run, signature, bytes, modified_ms, backfill, status, crashes, "
      "not_before_ms > 0,"
      " created_ms, finished_ms, error FROM imports {}",
      clauses);
}

Import read_import_row(Rows& rows) {
  Import row;
  ImportSource& source = row.source;
  rows.into(row.id, source.name, source.watch, source.path, source.rolled_run, source.signature, source.bytes,
            source.modified_ms, source.backfill, row.status, row.crashes, row.was_read_before, row.created_ms,
            row.finished_ms, row.result.error);
  return row;
}

void add_import_details(Connection& db, Import& row) {
  row.result.applications = collect(
      db.query(
          "SELECT app_id, attempt_id, name, already_known FROM import_applications WHERE import_id = ? ORDER BY rowid",
          row.id),
      [](Rows& rows) {
        ImportedApplication app;
        rows.into(app.run.app_id, app.run.attempt_id, app.name, app.already_known);
        return app;
      });
  row.result.refusals = collect(
      db.query("SELECT name, message FROM import_refusals WHERE import_id = ? ORDER BY rowid", row.id), [](Rows& rows) {
        ImportRefusal refusal;
        rows.into(refusal.name, refusal.message);
        return refusal;
      });
}

std::optional<Import> next_import(Connection& db, std::int64_t max_bytes) {
  return first_of(db.query(select_imports("INDEXED BY imports_in_turn WHERE status = 0 AND bytes <= ? AND"
                                          " not_before_ms <= ? ORDER BY watch IS NOT NULL,"
                                          " iif(watch IS NULL, import_id, -modified_ms) LIMIT 1"),
                           max_bytes, now_ms()),
                  read_import_row);
}

}  // namespace

std::optional<std::int64_t> queue_import(Connection& db, const ImportSource& source) {
  const auto watch = source.watch ? std::optional(Blob{*source.watch}) : std::nullopt;
  return db.first<std::int64_t>(
      "INSERT INTO imports (name, watch, path, rolled_run, signature, bytes, modified_ms, backfill, created_ms)"
      " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
      " ON CONFLICT DO UPDATE SET signature = ?5, bytes = ?6, modified_ms = ?7, backfill = ?8, status = 0,"
      " error = NULL, finished_ms = NULL WHERE status != 1 RETURNING import_id",
      source.name, watch, Blob{source.path}, source.rolled_run, source.signature, source.bytes, source.modified_ms,
      source.backfill, now_ms());
}

bool has_due_import(Connection& db, std::int64_t max_bytes) { return next_import(db, max_bytes).has_value(); }

std::optional<Import> claim_import(Connection& db, std::int64_t max_bytes) {
  std::optional<Import> next = next_import(db, max_bytes);
  if (next) db.run("UPDATE imports SET status = ? WHERE import_id = ?", ImportStatus::running, next->id);
  return next;
}

void finish_import(Connection& db, std::int64_t id, const ImportResult& result, std::int64_t not_before_ms) {
  const ImportStatus status = result.error ? ImportStatus::failed : ImportStatus::done;
  // A scan forgets the import of a log that has vanished, even while it runs.
  if (db.run("UPDATE imports SET status = ?, error = ?, finished_ms = ?, not_before_ms = ?, crashes = 0"
             " WHERE import_id = ?",
             status, result.error, now_ms(), not_before_ms, id) == 0)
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
  db.run("UPDATE imports SET status = ? WHERE import_id = ?", ImportStatus::queued, id);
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

Page<Import> list_imports(Connection& db, std::optional<ImportStatus> status, Paging paging) {
  Page<Import> page;
  page.total = *db.first<std::int64_t>("SELECT count(*) FROM imports WHERE ?1 IS NULL OR status = ?1", status);
  page.items =
      collect(db.query(select_imports("WHERE ?1 IS NULL OR status = ?1 ORDER BY import_id DESC LIMIT ?2 OFFSET ?3"),
                       status, paging.limit, paging.offset),
              read_import_row);
  for (Import& row : page.items) add_import_details(db, row);
  return page;
}

std::vector<std::string> waiting_uploads(Connection& db) {
  return collect(db.query("SELECT path FROM imports INDEXED BY imports_by_status WHERE status IN (?, ?)"
                          " AND watch IS NULL",
                          ImportStatus::queued, ImportStatus::running),
                 only_column<std::string>);
}

SeenLogs seen_logs(Connection& db, std::string_view watch) {
  SeenLogs seen;
  Rows rows = db.query("SELECT path, rolled_run, import_id, signature FROM imports WHERE watch = ?", Blob{watch});
  while (rows.next()) {
    std::pair<std::string, std::string> place;
    SeenLog log;
    rows.into(place.first, place.second, log.import_id, log.signature);
    seen.emplace(std::move(place), std::move(log));
  }
  return seen;
}

void forget_import(Connection& db, std::int64_t id) { db.run("DELETE FROM imports WHERE import_id = ?", id); }

bool was_scanned(Connection& db, std::string_view watch) {
  return db.first<bool>("SELECT 1 FROM watches WHERE path = ?", Blob{watch}).has_value();
}

void note_scanned(Connection& db, std::string_view watch) {
  db.run("INSERT OR IGNORE INTO watches VALUES (?)", Blob{watch});
}

void keep_only_watches(Connection& db, const std::vector<std::string>& watches) {
  for (const std::string& known : collect(db.query("SELECT path FROM watches"), only_column<std::string>)) {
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
