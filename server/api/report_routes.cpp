// The list of runs, a run's report, and deleting a run.
#include "analyzer/report/json_report.h"
#include "server/api/replies.h"
#include "server/api/routes.h"

namespace skewscope {
namespace {

RunFilter run_filter_of(const Request& request) {
  constexpr std::array<std::string_view, 2> order_names = {"asc", "desc"};
  return {.text = request.query("q").value_or(""),
          .outcome = request.query_choice<RunOutcome>("outcome", run_outcome_names),
          .severity = request.query_choice<Severity>("severity", severity_names),
          .cause = request.query_choice<Cause>("cause", cause_names),
          .user = request.query("user"),
          .sort = request.query_choice("sort", run_sort_names).value_or(0),
          .descending = request.query_choice<bool>("order", order_names).value_or(true)};
}

void write_run_row(JsonWriter& json, const RunRow& row) {
  write_run_name(json, row.run);
  json.field("name", row.name);
  json.field("user", row.user);
  json.field("sparkVersion", row.spark_version);
  json.field("outcome", name_in(run_outcome_names, row.outcome));
  json.field("startTimeEpoch", row.start_ms);
  json.field("endTimeEpoch", row.end_ms);
  json.field("durationMs", row.end_ms - row.start_ms);
  json.field("verdict", row.verdict);
  json.field("cause", name_if_any(cause_names, row.cause));
  json.field("severity", name_if_any(severity_names, row.severity));
  json.field("recoverableMs", row.recoverable_ms);
}

// Without an attempt, it deletes all of the application's.
Response delete_named_runs(const Request& request, RunLibrary& library) {
  const RunRow named = named_run(request, library);
  library.database().write([&](Connection& db) {
    for (const RunRow& row : find_attempts(db, named.run.app_id)) {
      if (!request.path_if_any("attempt") || row.run == named.run) delete_run(db, row.run);
    }
  });
  return {.status = 204};
}

}  // namespace

void add_report_routes(Router& router, RunRoutes& runs, RunLibrary& library) {
  router.get("/api/v1/runs", [&](const Request& request) {
    const RunFilter filter = run_filter_of(request);
    const Paging paging = paging_of(request);
    return page_response(library.database().read([&](Connection& db) { return list_runs(db, filter, paging); }), paging,
                         write_run_row);
  });
  runs.get("/report", [](const Request&, const LoadedRun& run) {
    return json_response([&](JsonWriter& json) { write_report(json, run.app, run.analysis); });
  });
  add_run_route(router, "DELETE", "", [&](const Request& request) { return delete_named_runs(request, library); });
}

}  // namespace skewscope
