#include "storage/pipelines.h"

#include <algorithm>

#include "analyzer/stats/percentiles.h"
#include "storage/digest/digest.h"

namespace skewscope {

void save_outline(Connection& db, std::int64_t run_id, std::string_view pipeline, std::string_view encoded) {
  db.run("UPDATE runs SET pipeline = ? WHERE run_id = ?", pipeline, run_id);
  db.run("REPLACE INTO run_outlines VALUES (?, ?)", run_id, Blob{encoded});
}

Page<PipelineRow> list_pipelines(Connection& db, std::string_view text, Paging paging) {
  // Hops from one pipeline to the next in the index, where GROUP BY would read every run.
  auto names =
      collect(db.query("WITH RECURSIVE known (label) AS (SELECT '' UNION ALL SELECT"
                       " (SELECT min(pipeline) FROM runs WHERE pipeline > label) FROM known WHERE label NOT NULL)"
                       " SELECT label FROM known WHERE label != '' AND any_contains(?, label)"
                       " ORDER BY (SELECT max(start_ms) FROM runs WHERE pipeline = label) DESC, label",
                       text),
              only_column<std::string>);
  return page_of(std::move(names), paging).with_items([&](const std::string& name) {
    PipelineRow row{.name = name};
    row.runs = *db.first<std::int64_t>("SELECT count(*) FROM runs WHERE pipeline = ?", name);
    row.latest = *latest_run_of(db, name);
    row.open_incidents = *db.first<std::int64_t>("SELECT count(*) FROM incidents WHERE pipeline = ? AND firing", name);
    return row;
  });
}

std::vector<Outline> outlines_until(Connection& db, const RunRow& last, std::size_t count) {
  std::vector<Outline> outlines =
      collect(db.query("SELECT digest FROM runs JOIN run_outlines USING (run_id) WHERE pipeline = ?"
                       " AND (start_ms, run_id) <= (?, ?) ORDER BY start_ms DESC, runs.run_id DESC LIMIT ?",
                       last.pipeline, last.start_ms, last.version.run_id, count),
              [](Rows& rows) { return decode_outline(only_column<std::string>(rows)); });
  std::ranges::reverse(outlines);
  return outlines;
}

std::optional<RunRow> latest_run_of(Connection& db, std::string_view pipeline) {
  const auto run_id = db.first<std::int64_t>(
      "SELECT run_id FROM runs WHERE pipeline = ? ORDER BY start_ms DESC, run_id DESC LIMIT 1", pipeline);
  return run_id ? find_run(db, *run_id) : std::nullopt;
}

bool has_later_run(Connection& db, const RunRow& run) {
  return db
      .first<bool>(
          "SELECT 1 FROM runs WHERE pipeline = ? AND end_ms > ? AND run_id NOT IN"
          " (SELECT run_id FROM live_runs WHERE NOT abandoned) ORDER BY start_ms DESC LIMIT 1",
          run.pipeline, run.end_ms)
      .has_value();
}

std::optional<std::int64_t> recent_duration_ms(Connection& db, const RunRow& run) {
  const std::vector<std::int64_t> durations =
      collect(db.query("SELECT end_ms - start_ms FROM runs WHERE pipeline = ? AND start_ms < ? AND outcome = ?"
                       " ORDER BY start_ms DESC LIMIT 10",
                       run.pipeline, run.start_ms, RunOutcome::succeeded),
              only_column<std::int64_t>);
  return durations.size() < 3 ? std::nullopt : std::optional(median(durations));
}

void save_census(Connection& db, std::string_view pipeline, const Census& census) {
  db.run("REPLACE INTO censuses VALUES (?, ?, ?)", pipeline, census.subject(), Blob{encode_census(census)});
}

void delete_census(Connection& db, std::string_view pipeline, std::string_view subject) {
  db.run("DELETE FROM censuses WHERE pipeline = ? AND subject = ?", pipeline, subject);
}

std::vector<Census> list_censuses(Connection& db, std::string_view pipeline) {
  return collect(db.query("SELECT digest FROM censuses WHERE pipeline = ? ORDER BY subject", pipeline),
                 [](Rows& rows) { return decode_census(only_column<std::string>(rows)); });
}

}  // namespace skewscope
