#include "server/api/routes.h"
#include "server/api/spark/resources.h"

namespace skewscope {

void add_spark_routes(RunRoutes& runs) {
  const auto serve = [&](const std::string& suffix, Response (*resource)(const Request&, const Application&)) {
    runs.get(suffix, [resource](const Request& request, const LoadedRun& run) { return resource(request, run.app); });
  };
  serve("/jobs", spark_api::list_jobs);
  serve("/jobs/{job}", spark_api::get_job);
  serve("/stages", spark_api::list_stages);
  serve("/stages/{stage}", spark_api::list_stage_attempts);
  serve("/stages/{stage}/{stageAttempt}", spark_api::get_stage_attempt);
  serve("/stages/{stage}/{stageAttempt}/taskSummary", spark_api::get_task_summary);
  serve("/stages/{stage}/{stageAttempt}/taskList", spark_api::list_tasks);
  serve("/executors", spark_api::list_active_executors);
  serve("/allexecutors", spark_api::list_all_executors);
  serve("/environment", spark_api::get_environment);
  serve("/sql", spark_api::list_queries);
  serve("/sql/{execution}", spark_api::get_query);

  const auto leave_out = [&](const std::string& suffix, const char* reason) {
    runs.get(suffix, [reason](const Request&, const LoadedRun&) { return error_response(501, reason); });
  };
  leave_out("/storage/{rest...}", "Skewscope does not keep cached blocks");
  for (const char* suffix : {"/threads", "/executors/{executor}/threads"})
    leave_out(suffix, "thread dumps come only from a running application. Ask its driver's UI");
  leave_out("/logs", "Skewscope keeps a run's facts, not its log. Take the log from spark.eventLog.dir");
  leave_out("/stages/{stage}/{stageAttempt}/taskTable", "taskTable serves only Spark's own pages. Use taskList");
  leave_out("/allmiscellaneousprocess", "Skewscope does not keep processes other than executors");
  leave_out("/streaming/{rest...}", "event logs hold no statistics of DStream receivers and batches");
}

}  // namespace skewscope
