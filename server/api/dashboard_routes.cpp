// Flat lists across all runs: findings, uneven stages, a pipeline's series, and the fleet's totals and best fixes.
#include "analyzer/model/units.h"
#include "analyzer/report/history_report.h"
#include "server/api/replies.h"
#include "server/api/routes.h"
#include "storage/dashboards.h"
#include "storage/pipelines.h"
#include "storage/run_index.h"

namespace skewscope {
namespace {

double in_hours(double ms) { return ms / ms_per_hour; }

constexpr std::array<std::string_view, time_kind_names.size()> kind_hour_fields = {
    "driverHours", "executorWaitHours", "queuedHours", "fewTasksHours", "tailHours", "wastedHours", "workHours"};

void write_owning_run(JsonWriter& json, const RunRow& run) {
  json.field("applicationId", run.run.app_id);
  json.field("applicationAttemptId", unless_empty(run.run.attempt_id));
  json.field("name", run.name);
  json.field("pipeline", run.pipeline);
  json.field("user", run.user);
  json.field("startTimeEpoch", run.start_ms);
}

void write_finding_row(JsonWriter& json, const InRun<FindingRow>& found) {
  const FindingRow& row = found.row;
  write_owning_run(json, found.run);
  json.field("rule", row.rule);
  json.field("severity", name_in(severity_names, row.severity));
  json.field("cause", name_if_any(cause_names, row.cause));
  json.field("stageId", row.stage_id);
  json.field("attemptId", row.stage_attempt_id);
  json.field("step", unless_empty(row.step));
  json.field("title", row.title);
  json.field("keys", unless_empty(row.keys));
  json.field("hotKey", row.hot_key);
  json.field("lostMs", row.lost_ms);
  json.field("fix", unless_empty(row.fix));
  json.field("fixTitle", unless_empty(row.fix_title));
  json.field("savingMs", row.saving_ms);
}

Response show_findings(const Request& request, Connection& db) {
  const Paging paging = paging_of(request);
  const auto page =
      list_findings(db, scope_of(request), request.query("rule"), request.query_choice<Cause>("cause", cause_names),
                    sorting_of(request, names_of(finding_sort_fields)), paging);
  return page_response(request, page, paging, write_finding_row);
}

void write_step_in_run(JsonWriter& json, const RunRow& run, const Step& step) {
  write_owning_run(json, run);
  json.field("step", step.key);
  json.field("label", step.label);
  write_step_fields(json, step);
  json.field("medianTaskMs", step.median_task_ms);
}

Response show_uneven_stages(const Request& request, Connection& db) {
  const Paging paging = paging_of(request);
  const auto page = list_uneven_stages(db, scope_of(request), request.query_choice<Cause>("cause", cause_names),
                                       sorting_of(request, names_of(stage_sort_fields)), paging);
  return page_response(request, page, paging, [](JsonWriter& json, const InRun<StageRow>& found) {
    write_step_in_run(json, found.run, found.row.step);
    json.field("numTasks", found.row.tasks);
    json.field("cause", name_if_any(cause_names, found.row.cause));
    json.field("severity", name_if_any(severity_names, found.row.severity));
    json.field("skewJoin", found.row.skew_join);
  });
}

// One step of each of the pipeline's runs. Paging counts runs, also those that lack the step.
Response show_series(const Request& request, Connection& db) {
  RunFilter filter{.scope = scope_of(request), .sorting = sorting_of(request, std::span(run_sort_names).first(1))};
  filter.scope.pipeline = request.path("pipeline");
  if (!latest_run_of(db, request.path("pipeline")))
    throw Error(ErrorKind::not_found, "no pipeline " + request.path("pipeline"));
  const auto wanted = request.query("step");
  const Paging paging = paging_of(request);
  const Page<RunRow> runs = list_runs(db, filter, paging);
  Page<InRun<Step>> points{runs.total};
  for (const RunRow& run : runs.items) {
    const Outline outline = outlines_until(db, run, 1).at(0);
    const Step* step = wanted ? outline.find_step(*wanted) : outline.step_with_longest_task();
    if (step != nullptr) points.items.push_back({run, *step});
  }
  return page_response(request, points, paging, [](JsonWriter& json, const InRun<Step>& point) {
    write_step_in_run(json, point.run, point.row);
    json.field("runDurationMs", point.run.end_ms - point.run.start_ms);
  });
}

Response show_fleet_totals(const Request& request, Connection& db, const std::optional<Price>& price) {
  const Grouping grouping = request.query_choice<Grouping>("by", grouping_names).value_or(Grouping::none);
  const Paging paging = paging_of(request);
  const auto page = list_fleet_totals(db, scope_of(request), grouping, paging);
  return page_response(request, page, paging, [&](JsonWriter& json, const FleetTotals& totals) {
    if (grouping == Grouping::day) json.field("dayEpoch", totals.day_ms);
    else if (grouping != Grouping::none) json.field(name_in(grouping_names, grouping), totals.name);
    json.field("runs", totals.runs);
    json.field("failedRuns", totals.failed_runs);
    json.field("skewedRuns", totals.skewed_runs);
    json.field("hours", in_hours(totals.duration_ms));
    json.field("recoverableHours", in_hours(totals.recoverable_ms));
    json.field("hoursLostToSkew", in_hours(totals.skew_ms));
    json.field("coreHours", in_hours(totals.core_ms));
    json.field("coreHoursLostToSkew", in_hours(totals.skew_core_ms));
    for (std::size_t at = 0; at < kind_hour_fields.size(); ++at)
      json.field(kind_hour_fields.at(at), in_hours(totals.time.ms.at(at)));
    json.field("cost", price ? std::optional(price->of(totals.core_ms)) : std::nullopt);
    json.field("costLostToSkew", price ? std::optional(price->of(totals.skew_core_ms)) : std::nullopt);
    json.field("currency", price ? std::optional(price->currency) : std::nullopt);
  });
}

Response show_best_fixes(const Request& request, Connection& db) {
  const Paging paging = paging_of(request, 10);
  return page_response(request, list_remedies(db, scope_of(request), paging), paging,
                       [](JsonWriter& json, const Remedy& remedy) {
                         json.field("totalSavingMs", rounded(remedy.saving_ms));
                         json.field("findings", remedy.findings);
                         write_finding_row(json, remedy.latest);
                       });
}

}  // namespace

void add_dashboard_routes(Router& router, Database& database, const std::optional<Price>& price) {
  router.get("/api/v1/findings", reading_once(database, show_findings));
  router.get("/api/v1/stages", reading_once(database, show_uneven_stages));
  router.get("/api/v1/pipelines/{pipeline}/series", reading_once(database, show_series));
  router.get("/api/v1/fleet/totals", reading_once(database, [price](const Request& request, Connection& db) {
               return show_fleet_totals(request, db, price);
             }));
  router.get("/api/v1/fleet/fixes", reading_once(database, show_best_fixes));
}

}  // namespace skewscope
