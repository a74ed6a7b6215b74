// The groups of routes, a file each. docs/api.md describes them.
#pragma once

#include <list>

#include "server/api/run_routes.h"

namespace skewscope {

class Alerts;
class Importer;
class UploadFolder;
class Watch;

void add_import_routes(Router& router, Database& database, UploadFolder& uploads, Importer& importer);
void add_watch_routes(Router& router, Database& database, const std::list<Watch>& watches);
void add_report_routes(Router& router, RunRoutes& runs, RunLibrary& library, const Alerts& alerts);
void add_rule_routes(Router& router, const Thresholds& thresholds);
void add_pipeline_routes(Router& router, RunLibrary& library);
void add_dashboard_routes(Router& router, Database& database, const std::optional<Price>& price);
void add_alert_routes(Router& router, Database& database, const Alerts& alerts);
void add_census_routes(Router& router, RunLibrary& library, const Alerts& alerts);

// The History Server's version and applications.
void add_application_routes(Router& router, RunLibrary& library);

// The History Server's jobs, stages, executors, environment and SQL.
void add_spark_routes(RunRoutes& runs);

// The OpenAPI document of all these.
void add_openapi_route(Router& router);

// The pages' files, and the data that only the pages need.
void add_web_routes(Router& router, RunRoutes& runs);

}  // namespace skewscope
