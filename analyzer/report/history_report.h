// Comparisons and trends as JSON, and comparisons for people. docs/api.md describes the fields.
#pragma once

#include "analyzer/history/trend.h"
#include "analyzer/report/document.h"
#include "analyzer/report/json_writer.h"

namespace skewscope {

void write_step_fields(JsonWriter& json, const Step& step);
void write_comparison(JsonWriter& json, const Comparison& comparison);
Document readable_comparison(const Comparison& comparison);

// Writes fields into the open object, for the runs from position `first` on. The earlier ones only give the baseline.
void write_trend_fields(JsonWriter& json, std::span<const Outline> runs, std::size_t first);

}  // namespace skewscope
