// What each executor did in one stage attempt.
#pragma once

#include "analyzer/model/application.h"
#include "analyzer/report/json_writer.h"

namespace skewscope::spark_api {

// Each writes one field of a stage.
void write_executor_summary(JsonWriter& json, const Application& app, const TaskTable& tasks);
void write_executor_distributions(JsonWriter& json, const TaskTable& tasks, std::span<const double> quantiles);

}  // namespace skewscope::spark_api
