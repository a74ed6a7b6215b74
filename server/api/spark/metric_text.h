// A SQL metric's value in the words of Spark's SQL tab, which scripts parse.
#pragma once

#include "analyzer/model/query.h"

namespace skewscope::spark_api {

// Such as "1,600", "10.1 MiB", or "total (min, med, max (stageId: taskId))\n923 ms (95 ms, 104 ms, 178 ms (driver))".
std::string metric_text(const SqlMetricValue& value, std::string_view metric_type);

}  // namespace skewscope::spark_api
