// The runs' tables: facts as a digest, and beside them what lists show.
#pragma once

#include <functional>

#include "analyzer/history/dashboard_rows.h"
#include "analyzer/history/run_state.h"
#include "analyzer/model/run_origin.h"
#include "storage/listing.h"

namespace skewscope {

// How Spark names a run.
struct RunName {
  std::string app_id;
  std::string attempt_id;  // empty when Spark gave none

  static RunName of(const Application& app) { return {app.id, app.attempt_id.value_or("")}; }
  auto operator<=>(const RunName&) const = default;
};

// One state of a stored run's facts. It is never used again for other facts.
struct RunVersion {
  std::int64_t run_id = 0;
  std::int64_t revision = 0;

  auto operator<=>(const RunVersion&) const = default;
};

struct RunRow {
  RunVersion version;
  RunName run;
  std::string name;
  std::string user;
  std::string spark_version;
  Completeness completeness;
  std::int64_t start_ms = 0;
  std::int64_t end_ms = 0;
  std::int64_t stored_ms = 0;
  RunOutcome outcome = RunOutcome::succeeded;
  std::string verdict;
  std::optional<Cause> cause;        // of the most valuable finding that has one
  std::optional<Severity> severity;  // of the worst finding
  std::int64_t recoverable_ms = 0;
  std::string pipeline;
  RunCosts costs;
  std::optional<bool> abandoned;  // set for a run whose log is, or was, being followed
  RunState state = RunState::succeeded;
  std::optional<std::string> rule;  // of the finding that the verdict tells
  std::optional<Severity> rule_severity;
};

// A log that was over 30 days old when it arrived is a copy of a dead one, until it is seen to grow.
static_assert(static_cast<int>(RunState::running) == 3 && static_cast<int>(RunState::abandoned) == 4);
constexpr std::string_view run_state_sql =
    "coalesce((SELECT iif(abandoned, 4, iif(revision > 1 OR stored_ms - end_ms < 30 * 86400000, 3, NULL))"
    " FROM live_runs WHERE run_id = runs.run_id AND NOT completed), outcome)";

// A report's first finding is stored last, and a note is never the verdict.
constexpr std::string_view verdict_rule_sql =
    "(SELECT rule FROM findings WHERE run_id = runs.run_id AND severity > 0 ORDER BY rowid DESC LIMIT 1)";

constexpr auto run_sort_fields = std::to_array<SortField>({
    {"startTimeEpoch", "start_ms"},
    {"endTimeEpoch", "end_ms"},
    {"durationMs", "end_ms - start_ms"},
    {"id", "app_id"},
    {"attemptId", "attempt_id"},
    {"name", "name COLLATE NOCASE"},
    {"user", "user"},
    {"sparkVersion", "spark_version"},
    {"outcome", "outcome"},
    {"state", run_state_sql},
    {"verdict", "verdict"},
    {"rule", verdict_rule_sql},
    {"cause", "cause"},
    {"severity", "severity"},
    {"recoverableMs", "recoverable_ms"},
    {"pipeline", "pipeline"},
    {"numTasks", "tasks"},
    {"coreMs", "core_ms"},
    {"skewMs", "skew_ms"},
    {"skewCoreMs", "skew_core_ms"},
});

constexpr auto run_sort_names = names_of(run_sort_fields);

struct RunFilter {
  Scope scope;
  std::optional<std::string> text;  // a part of the name, id, user, verdict or rule, in any case of ASCII letters
  std::optional<RunOutcome> outcome;
  std::optional<Cause> cause;
  std::optional<RunState> state;
  std::optional<std::string> rule;  // of any of its findings
  Sorting sorting;
};

Page<RunRow> list_runs(Connection& db, const RunFilter& filter, Paging paging);

// Without an attempt: the application's latest.
std::optional<RunRow> find_run(Connection& db, std::string_view app_id, std::optional<std::string_view> attempt_id);
std::optional<RunRow> find_run(Connection& db, std::int64_t run_id);

// Each application's attempts, the latest first. Applications come by their latest attempt's end, unfinished ones last.
using AttemptRows = std::vector<RunRow>;
void for_each_application(Connection& db, const std::function<bool(const AttemptRows&)>& wants_more);
AttemptRows find_attempts(Connection& db, std::string_view app_id);

std::string load_digest(Connection& db, std::int64_t run_id);

// The name that the run is stored under, or was, or would be: its own, unless another run has that.
RunName stored_name_of(Connection& db, const RunName& logged, const RunOrigin& origin);

// Whether these facts are more complete than the stored ones, or reach further though the log has lost parts.
bool improves_on(const RunRow& stored, const Application& app);

// Adds the run or replaces its facts, and forgets that it was ever deleted. Follow it with save_analysis.
RunVersion save_facts(Connection& db, const Application& app, std::string_view digest);
void save_analysis(Connection& db, std::int64_t run_id, const Analysis& analysis, std::string_view fingerprint);

// The same run with other text in it. Follow it with save_analysis.
void replace_text_of_run(Connection& db, std::int64_t run_id, const Application& app, std::string_view digest);

std::vector<std::int64_t> all_run_ids(Connection& db);

// Of the stale runs, those that a firing incident points to, and those among a pipeline's last.
std::vector<std::int64_t> stale_runs_of_incidents(Connection& db, std::string_view fingerprint);
std::vector<std::int64_t> stale_runs_of_pipeline(Connection& db, std::string_view fingerprint,
                                                 std::string_view pipeline, std::size_t last);

// The runs last analysed under another fingerprint, the newest first.
std::vector<std::int64_t> stale_run_ids(Connection& db, std::string_view fingerprint);

void delete_run(Connection& db, const RunName& run);
bool was_deleted(Connection& db, const RunName& run);

}  // namespace skewscope
