// Comparisons and trends as JSON, and comparisons for people. docs/api.md describes the fields.
#pragma once

#include "analyzer/history/pipeline_standing.h"
#include "analyzer/report/document.h"
#include "analyzer/report/json_writer.h"

namespace skewscope {

void write_step_fields(JsonWriter& json, const Step& step);
void write_comparison(JsonWriter& json, const Comparison& comparison);
Document readable_comparison(const Comparison& comparison);

// There is a state for each of the last runs, which are shown. Those before them only give the baselines.
void write_trend_fields(JsonWriter& json, std::span<const Outline> runs, std::span<const RunState> states);

}  // namespace skewscope
