// The History Server's resources under one application, a file for each kind. docs/history-server-api.md lists them.
#pragma once

#include "analyzer/model/application.h"
#include "server/http/message.h"

namespace skewscope::spark_api {

Response list_jobs(const Request& request, const Application& app);
Response get_job(const Request& request, const Application& app);

Response list_stages(const Request& request, const Application& app);
Response list_stage_attempts(const Request& request, const Application& app);
Response get_stage_attempt(const Request& request, const Application& app);

Response get_task_summary(const Request& request, const Application& app);
Response list_tasks(const Request& request, const Application& app);

Response list_active_executors(const Request& request, const Application& app);
Response list_all_executors(const Request& request, const Application& app);
Response get_environment(const Request& request, const Application& app);

Response list_queries(const Request& request, const Application& app);
Response get_query(const Request& request, const Application& app);

}  // namespace skewscope::spark_api
