#include "storage/pipelines.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "analyzer/model/text.h"
#include "analyzer/stats/percentiles.h"
#include "storage/digest/digest.h"

namespace skewscope {
namespace {

// The clocks of a cluster and of the service may differ by this much.
constexpr std::int64_t clock_tolerance_ms = 600'000;

// A job changes over time, so a run is set beside those just before and after it.
std::vector<JobTraits> traits_near(Connection& db, const RunRow& run, std::int64_t family,
                                   const std::string& pipeline) {
  std::vector<JobTraits> near;
  for (const std::string_view side : {"<= ? ORDER BY start_ms DESC", "> ? ORDER BY start_ms"}) {
    Rows rows = db.query(fmt::format("SELECT traits, outcome FROM runs CROSS JOIN run_outlines USING (run_id)"
                                     " WHERE family = ? AND pipeline = ? AND run_id != ? AND length(traits) > 0"
                                     " AND start_ms {} LIMIT 3",
                                     side),
                         family, pipeline, run.version.run_id, run.start_ms);
    while (rows.next()) {
      const auto [bytes, outcome] = read_pair<std::string, RunOutcome>(rows);
      JobTraits& traits = near.emplace_back(JobTraits{.is_whole = outcome == RunOutcome::succeeded});
      traits.hashes.resize(bytes.size() / sizeof(std::uint32_t));
      std::memcpy(traits.hashes.data(), bytes.data(), traits.hashes.size() * sizeof(std::uint32_t));
    }
  }
  return near;
}

KnownJobs jobs_named(Connection& db, const RunRow& run, std::int64_t family) {
  KnownJobs jobs;
  std::optional<std::string> pipeline = "";
  while ((pipeline = db.first<std::string>("SELECT min(pipeline) FROM runs WHERE family = ? AND pipeline > ?", family,
                                           *pipeline))) {
    if (auto near = traits_near(db, run, family, *pipeline); !near.empty()) jobs[*pipeline] = std::move(near);
  }
  return jobs;
}

}  // namespace

void assign_pipeline(Connection& db, std::int64_t run_id, const JobName& name, const JobTraits& traits) {
  const auto family = name.kind == NameKind::given ? std::nullopt : std::optional(lasting_hash(name.text));
  const std::string pipeline =
      family ? pipeline_among(jobs_named(db, *find_run(db, run_id), *family), name, traits) : name.text;
  db.run("UPDATE runs SET pipeline = ?, family = ? WHERE run_id = ?", pipeline, family, run_id);
}

bool is_assigned_under(Connection& db, std::int64_t run_id, const JobName& name) {
  return name.kind != NameKind::given &&
         db.first<std::int64_t>("SELECT family FROM runs WHERE run_id = ?", run_id) == lasting_hash(name.text);
}

void save_outline(Connection& db, std::int64_t run_id, std::string_view encoded, const JobTraits& traits) {
  std::string bytes(traits.hashes.size() * sizeof(std::uint32_t), '\0');
  if (!bytes.empty()) std::memcpy(bytes.data(), traits.hashes.data(), bytes.size());
  db.run("REPLACE INTO run_outlines VALUES (?, ?, ?)", run_id, Blob{encoded}, Blob{bytes});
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

bool is_dated_in_future(const RunRow& run) { return run.end_ms > run.stored_ms + clock_tolerance_ms; }

std::vector<std::int64_t> later_runs(Connection& db, const RunRow& run) {
  return collect(db.query("SELECT run_id FROM runs WHERE pipeline = ? AND end_ms > ? AND end_ms <= stored_ms + ?"
                          " AND run_id NOT IN (SELECT run_id FROM live_runs WHERE NOT abandoned)"
                          " ORDER BY start_ms DESC LIMIT 10",
                          run.pipeline, run.end_ms, clock_tolerance_ms),
                 only_column<std::int64_t>);
}

std::optional<Outline> find_outline(Connection& db, std::int64_t run_id) {
  const auto digest = db.first<std::string>("SELECT digest FROM run_outlines WHERE run_id = ?", run_id);
  return digest ? std::optional(decode_outline(*digest)) : std::nullopt;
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
