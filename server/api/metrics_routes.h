// For monitoring: /metrics in Prometheus' text format, and /healthz. docs/metrics.md lists the series.
#pragma once

#include <list>

#include "server/http/router.h"
#include "storage/database.h"

namespace skewscope {

class Watch;

// Series are labelled by pipeline, never by run, and only for the pipelines that ran last.
constexpr std::int64_t max_pipelines_in_metrics = 200;

void add_metrics_routes(Router& router, Database& database, const std::list<Watch>& watches);

}  // namespace skewscope
