#include "storage/dashboards.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <ranges>

namespace skewscope {
namespace {

constexpr std::string_view finding_columns =
    "rule, severity, cause, stage_id, stage_attempt_id, step, title, keys, hot_key, lost_ms, fix, fix_title, saving_ms";
constexpr std::string_view uneven_stage_columns =
    "stage_id, stage_attempt_id, step, label, tasks, duration_ms, largest_task_ms, median_task_ms, rows_read,"
    " largest_share, row_skew, time_skew, spill_bytes, failed_tasks, cause, severity, skew_join";

// These give the members in the order of those columns.
auto finding_members(auto& row) {
  return std::tie(row.rule, row.severity, row.cause, row.stage_id, row.stage_attempt_id, row.step, row.title, row.keys,
                  row.hot_key, row.lost_ms, row.fix, row.fix_title, row.saving_ms);
}

auto uneven_stage_members(auto& row) {
  auto& step = row.step;
  return std::tie(step.stage.stage_id, step.stage.attempt_id, step.key, step.label, row.tasks, step.duration_ms,
                  step.largest_task_ms, step.median_task_ms, step.rows, step.largest_share, step.row_skew,
                  step.time_skew, step.spill_bytes, step.failed_tasks, row.cause, row.severity, row.skew_join);
}

template <class... Members>
void insert_in_run(Connection& db, std::string_view table, std::string_view columns, const RunRow& run,
                   const std::tuple<Members...>& members) {
  const std::string sql = fmt::format("INSERT INTO {} (run_id, start_ms, pipeline, user, {}) VALUES (?, ?, ?, ?, {})",
                                      table, columns, fmt::join(std::string(sizeof...(Members), '?'), ", "));
  std::apply([&](const auto&... all) { db.run(sql, run.version.run_id, run.start_ms, run.pipeline, run.user, all...); },
             members);
}

template <class... Members>
RunRow read_in_run(Connection& db, std::string_view table, std::string_view columns, std::int64_t id,
                   const std::tuple<Members&...>& members) {
  std::int64_t run_id = 0;
  if (Rows rows = db.query(fmt::format("SELECT run_id, {} FROM {} WHERE rowid = ?", columns, table), id); rows.next())
    std::apply([&](auto&... all) { rows.into(run_id, all...); }, members);
  return *find_run(db, run_id);
}

InRun<FindingRow> finding_by_id(Connection& db, std::int64_t id) {
  InRun<FindingRow> found;
  found.run = read_in_run(db, "findings", finding_columns, id, finding_members(found.row));
  return found;
}

// Grouping by one number keeps the index small.
std::optional<std::int64_t> remedy_id_of(const RunRow& run, const FindingRow& row) {
  if (row.saving_ms.value_or(0) <= 0) return std::nullopt;
  const std::string name = fmt::format("{}\n{}\n{}\n{}", run.pipeline, row.step, row.rule, row.fix);
  return static_cast<std::int64_t>(XXH3_64bits(name.data(), name.size()));
}

constexpr std::int64_t utc_day_ms = 86'400'000;

}  // namespace

void save_dashboard_rows(Connection& db, std::int64_t run_id, const DashboardRows& rows) {
  const RunCosts& costs = rows.costs;
  db.run("UPDATE runs SET tasks = ?, core_ms = ?, skew_ms = ?, skew_core_ms = ? WHERE run_id = ?", costs.tasks,
         costs.core_ms, costs.skew_ms, costs.skew_core_ms, run_id);
  db.run("DELETE FROM findings WHERE run_id = ?", run_id);
  db.run("DELETE FROM uneven_stages WHERE run_id = ?", run_id);
  const RunRow run = *find_run(db, run_id);
  // The most valuable last, so that it comes first among its run's in a list of the newest.
  for (const FindingRow& row : rows.findings | std::views::reverse) {
    insert_in_run(db, "findings", fmt::format("remedy_id, {}", finding_columns), run,
                  std::tuple_cat(std::tuple(remedy_id_of(run, row)), finding_members(row)));
  }
  for (const StageRow& row : rows.stages)
    insert_in_run(db, "uneven_stages", uneven_stage_columns, run, uneven_stage_members(row));
}

Page<InRun<FindingRow>> list_findings(Connection& db, const Scope& scope, const std::optional<std::string>& rule,
                                      std::optional<Cause> cause, Sorting sorting, Paging paging) {
  return page_of(db, "findings", Conditions::of(scope).add_if_set("rule = ?", rule).add_if_set("cause = ?", cause),
                 order_by(finding_sort_fields, sorting), paging,
                 [&](std::int64_t id) { return finding_by_id(db, id); });
}

Page<InRun<StageRow>> list_uneven_stages(Connection& db, const Scope& scope, std::optional<Cause> cause,
                                         Sorting sorting, Paging paging) {
  return page_of(db, "uneven_stages", Conditions::of(scope).add_if_set("cause = ?", cause),
                 order_by(stage_sort_fields, sorting), paging, [&](std::int64_t id) {
                   InRun<StageRow> found;
                   found.run =
                       read_in_run(db, "uneven_stages", uneven_stage_columns, id, uneven_stage_members(found.row));
                   return found;
                 });
}

// Added up here, because SQLite sorts all rows before it groups them by anything but an index's first column.
Page<FleetTotals> list_fleet_totals(Connection& db, const Scope& scope, Grouping grouping, Paging paging) {
  constexpr std::array<std::string_view, grouping_names.size()> name_columns = {"''", "''", "pipeline", "user"};
  const Conditions where = Conditions::of(scope);
  Rows rows = db.query(fmt::format("SELECT {}, start_ms, end_ms, outcome, recoverable_ms, core_ms, skew_ms,"
                                   " skew_core_ms FROM runs {}",
                                   name_columns.at(static_cast<std::size_t>(grouping)), where.sql()),
                       where.values());
  std::map<std::pair<std::int64_t, std::string>, FleetTotals> groups;
  if (grouping == Grouping::none) groups[{}];
  auto group = groups.end();
  for (RunRow run; rows.next();) {
    std::pair<std::int64_t, std::string> key;
    rows.into(key.second, run.start_ms, run.end_ms, run.outcome, run.recoverable_ms, run.costs.core_ms,
              run.costs.skew_ms, run.costs.skew_core_ms);
    if (grouping == Grouping::day) key.first = run.start_ms / utc_day_ms * utc_day_ms;
    if (group == groups.end() || group->first != key)
      group = groups.try_emplace(key, FleetTotals{key.second, key.first}).first;
    FleetTotals& totals = group->second;
    ++totals.runs;
    totals.failed_runs += run.outcome == RunOutcome::failed ? 1 : 0;
    totals.skewed_runs += run.costs.skew_ms > 0 ? 1 : 0;
    totals.duration_ms += static_cast<double>(run.end_ms - run.start_ms);
    totals.recoverable_ms += static_cast<double>(run.recoverable_ms);
    totals.skew_ms += static_cast<double>(run.costs.skew_ms);
    totals.core_ms += static_cast<double>(run.costs.core_ms);
    totals.skew_core_ms += static_cast<double>(run.costs.skew_core_ms);
  }
  std::vector<FleetTotals> all;
  all.reserve(groups.size());
  for (auto& [key, totals] : groups) all.push_back(std::move(totals));
  if (grouping != Grouping::day) std::ranges::stable_sort(all, std::greater(), &FleetTotals::skew_core_ms);
  return page_of(std::move(all), paging);
}

Page<Remedy> list_remedies(Connection& db, const Scope& scope, Paging paging) {
  const Conditions where = Conditions::of(scope).add("remedy_id NOT NULL");
  // Beside max(), SQLite takes the other columns from the row that has the maximum.
  Rows rows = db.query(fmt::format("SELECT count(*) OVER (), rowid, count(*), total(saving_ms) AS saved, max(start_ms)"
                                   " FROM findings {} {} GROUP BY remedy_id ORDER BY saved DESC, remedy_id",
                                   scope.pipeline ? "" : "INDEXED BY findings_by_remedy", where.sql()),
                       where.values());
  Page<Remedy> page;
  for (std::int64_t at = 0; rows.next(); ++at) {
    Remedy remedy;
    std::int64_t id = 0;
    rows.into(page.total, id, remedy.findings, remedy.saving_ms);
    if (at - paging.offset >= paging.limit) break;
    if (at < paging.offset) continue;
    remedy.latest = finding_by_id(db, id);
    page.items.push_back(std::move(remedy));
  }
  return page;
}

}  // namespace skewscope
