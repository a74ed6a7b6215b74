#include "storage/runs.h"

#include <fmt/format.h>

#include "analyzer/error.h"
#include "storage/run_index.h"
#include "storage/run_search.h"

namespace skewscope {
namespace {

std::string select_runs(std::string_view clauses) {
  return fmt::format(
      "SELECT run_id, revision, app_id, attempt_id, name, user, spark_version, completed, event_count, start_ms, "
      "end_ms, stored_ms, outcome, verdict, cause, severity, recoverable_ms, pipeline, tasks, core_ms, skew_ms, "
      "skew_core_ms, "
      "(SELECT abandoned FROM live_runs WHERE run_id = runs.run_id AND NOT completed), {}, {}, "
      "(SELECT severity FROM findings WHERE run_id = runs.run_id AND severity > 0 ORDER BY rowid DESC LIMIT 1) FROM "
      "runs {}",
      run_state_sql, verdict_rule_sql, clauses);
}

RunRow read_run_row(Rows& rows) {
  RunRow row;
  rows.into(row.version.run_id, row.version.revision, row.run.app_id, row.run.attempt_id, row.name, row.user,
            row.spark_version, row.completeness.completed, row.completeness.event_count, row.start_ms, row.end_ms,
            row.stored_ms, row.outcome, row.verdict, row.cause, row.severity, row.recoverable_ms, row.pipeline,
            row.costs.tasks, row.costs.core_ms, row.costs.skew_ms, row.costs.skew_core_ms, row.abandoned, row.state,
            row.rule, row.rule_severity);
  // A log without an end is judged by its jobs, but while it grows there may be more of them.
  const bool is_followed = !row.abandoned.value_or(true);
  if (is_followed && row.outcome == RunOutcome::succeeded) row.outcome = RunOutcome::incomplete;
  return row;
}

void unindex_if_stored(Connection& db, const RunName& run) {
  if (const auto stored = find_run(db, run.app_id, run.attempt_id)) unindex_run(db, stored->version.run_id);
}

void save_origin(Connection& db, std::int64_t run_id, const Application& app) {
  const RunOrigin origin = origin_of(app);
  db.run("UPDATE runs SET origin_ms = ?, origin_driver = ? WHERE run_id = ?", origin.start_ms, origin.driver, run_id);
}

}  // namespace

Page<RunRow> list_runs(Connection& db, const RunFilter& filter, Paging paging) {
  Conditions where = Conditions::of(filter.scope)
                         .add_if_set("outcome = ?", filter.outcome)
                         .add_if_set("cause = ?", filter.cause)
                         .add_if_set(fmt::format("{} = ?", run_state_sql), filter.state)
                         .add_if_set("run_id IN (SELECT run_id FROM findings WHERE rule = ?)", filter.rule);
  const std::string order = order_by(run_sort_fields, filter.sorting);
  const auto read = [&](std::int64_t run_id) { return *find_run(db, run_id); };
  const bool only_searched = where.sql().empty();
  const std::optional<std::int64_t> matches = add_search(db, where, filter.text.value_or(""));
  if (matches && only_searched) return {*matches, items_of(db, "runs", where, order, paging, read)};
  return page_of(db, "runs", where, order, paging, read);
}

std::optional<RunRow> find_run(Connection& db, std::string_view app_id, std::optional<std::string_view> attempt_id) {
  for (RunRow& row : find_attempts(db, app_id)) {
    if (!attempt_id || row.run.attempt_id == *attempt_id) return std::move(row);
  }
  return std::nullopt;
}

std::optional<RunRow> find_run(Connection& db, std::int64_t run_id) {
  return first_of(db.query(select_runs("WHERE run_id = ?"), run_id), read_run_row);
}

AttemptRows find_attempts(Connection& db, std::string_view app_id) {
  return collect(db.query(select_runs("WHERE app_id = ? ORDER BY start_ms DESC, attempt_id DESC"), app_id),
                 read_run_row);
}

void for_each_application(Connection& db, const std::function<bool(const AttemptRows&)>& wants_more) {
  Rows rows = db.query("SELECT run_id, app_id FROM runs ORDER BY iif(completed, end_ms, -1) DESC, start_ms DESC");
  while (rows.next()) {
    std::int64_t run_id = 0;
    std::string app_id;
    rows.into(run_id, app_id);
    const AttemptRows attempts = find_attempts(db, app_id);
    if (attempts.front().version.run_id == run_id && !wants_more(attempts)) return;
  }
}

std::string load_digest(Connection& db, std::int64_t run_id) {
  auto digest = db.first<std::string>("SELECT digest FROM run_facts WHERE run_id = ?", run_id);
  if (!digest) throw Error(ErrorKind::not_found, "the run was deleted");
  return std::move(*digest);
}

RunName stored_name_of(Connection& db, const RunName& logged, const RunOrigin& origin) {
  constexpr std::string_view namesakes =
      "(app_id = ?1 OR app_id BETWEEN ?1 || '~0' AND ?1 || '~g') AND attempt_id = ?2";
  Rows rows = db.query(fmt::format("SELECT app_id, origin_ms, origin_driver, 0 AS gone FROM runs WHERE {0} UNION ALL"
                                   " SELECT app_id, origin_ms, origin_driver, 1 FROM deleted_runs WHERE {0}"
                                   " ORDER BY gone, app_id",
                                   namesakes),
                       logged.app_id, logged.attempt_id);
  bool is_taken = false;
  while (rows.next()) {
    RunName name = logged;
    RunOrigin stored;
    rows.into(name.app_id, stored.start_ms, stored.driver);
    if (!origin.contradicts(stored)) return name;
    is_taken |= name == logged;
  }
  return is_taken ? RunName{namesake_id(logged.app_id, origin), logged.attempt_id} : logged;
}

bool improves_on(const RunRow& stored, const Application& app) {
  return completeness_of(app) > stored.completeness ||
         (!stored.completeness.completed && lacks_parts(app.damage) && app.end_ms > stored.end_ms);
}

RunVersion save_facts(Connection& db, const Application& app, std::string_view digest) {
  const RunName run = RunName::of(app);
  unindex_if_stored(db, run);
  db.run(
      "INSERT INTO runs (app_id, attempt_id, name, user, spark_version, completed, event_count, start_ms, end_ms,"
      " stored_ms) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)"
      " ON CONFLICT DO UPDATE SET revision = revision + 1, name = ?3, user = ?4, spark_version = ?5, completed = ?6,"
      " event_count = ?7, start_ms = ?8, end_ms = ?9, stored_ms = ?10",
      run.app_id, run.attempt_id, app.name, app.user, app.spark_version, app.completed, app.event_count, app.start_ms,
      app.end_ms, now_ms());
  const RunVersion version = find_run(db, run.app_id, run.attempt_id)->version;
  save_origin(db, version.run_id, app);
  db.run("REPLACE INTO run_facts VALUES (?, ?)", version.run_id, Blob{digest});
  db.run("DELETE FROM deleted_runs WHERE app_id = ? AND attempt_id = ?", run.app_id, run.attempt_id);
  return version;
}

void save_analysis(Connection& db, std::int64_t run_id, const Analysis& analysis, std::string_view fingerprint) {
  std::optional<Cause> cause;
  for (const Finding& finding : analysis.findings) {
    if (!cause) cause = finding.cause;
  }
  db.run(
      "UPDATE runs SET fingerprint = ?, outcome = ?, verdict = ?, cause = ?, severity = ?, recoverable_ms = ?"
      " WHERE run_id = ?",
      fingerprint, analysis.outcome, analysis.verdict, cause, worst_severity(analysis), analysis.recoverable_ms,
      run_id);
}

void replace_text_of_run(Connection& db, std::int64_t run_id, const Application& app, std::string_view digest) {
  unindex_run(db, run_id);
  db.run("UPDATE runs SET revision = revision + 1, name = ?, user = ?, spark_version = ? WHERE run_id = ?", app.name,
         app.user, app.spark_version, run_id);
  save_origin(db, run_id, app);
  db.run("REPLACE INTO run_facts VALUES (?, ?)", run_id, Blob{digest});
}

std::vector<std::int64_t> all_run_ids(Connection& db) {
  return collect(db.query("SELECT run_id FROM runs"), only_column<std::int64_t>);
}

std::vector<std::int64_t> stale_runs_of_incidents(Connection& db, std::string_view fingerprint) {
  return collect(db.query("SELECT DISTINCT run_id FROM incidents CROSS JOIN runs USING (app_id, attempt_id)"
                          " WHERE firing AND fingerprint != ? ORDER BY start_ms DESC",
                          fingerprint),
                 only_column<std::int64_t>);
}

std::vector<std::int64_t> stale_runs_of_pipeline(Connection& db, std::string_view fingerprint,
                                                 std::string_view pipeline, std::size_t last) {
  return collect(db.query("SELECT run_id FROM (SELECT run_id, fingerprint FROM runs WHERE pipeline = ?"
                          " ORDER BY start_ms DESC LIMIT ?) WHERE fingerprint != ?",
                          pipeline, last, fingerprint),
                 only_column<std::int64_t>);
}

std::vector<std::int64_t> stale_run_ids(Connection& db, std::string_view fingerprint) {
  return collect(db.query("SELECT run_id FROM runs WHERE fingerprint != ? ORDER BY start_ms DESC", fingerprint),
                 only_column<std::int64_t>);
}

void delete_run(Connection& db, const RunName& run) {
  unindex_if_stored(db, run);
  db.run(
      "REPLACE INTO deleted_runs SELECT app_id, attempt_id, origin_ms, origin_driver FROM runs"
      " WHERE app_id = ? AND attempt_id = ?",
      run.app_id, run.attempt_id);
  db.run("UPDATE incidents SET app_id = '', attempt_id = '' WHERE app_id = ? AND attempt_id = ?", run.app_id,
         run.attempt_id);
  db.run("DELETE FROM runs WHERE app_id = ? AND attempt_id = ?", run.app_id, run.attempt_id);
}

bool was_deleted(Connection& db, const RunName& run) {
  return db.first<bool>("SELECT 1 FROM deleted_runs WHERE app_id = ? AND attempt_id = ?", run.app_id, run.attempt_id)
      .has_value();
}

}  // namespace skewscope
