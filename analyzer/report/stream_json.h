// A run's streaming queries as JSON, each with its batches in a bounded number of steps.
#pragma once

#include "analyzer/model/application.h"
#include "analyzer/report/json_writer.h"

namespace skewscope {

// Writes "streams": the latest `max_streams` of them, or null for a run that was stored before streams were read.
void write_streams(JsonWriter& json, const Application& app, std::size_t max_streams = SIZE_MAX);

}  // namespace skewscope
