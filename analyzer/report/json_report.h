// The report as JSON: one rendering for the command line, the API and alerts. docs/report.md describes it.
#pragma once

#include <functional>

#include "analyzer/diagnosis/analysis.h"
#include "analyzer/report/json_writer.h"
#include "analyzer/stats/percentiles.h"

namespace skewscope {

// Each of these writes one whole value.
void write_report(JsonWriter& json, const Application& app, const Analysis& analysis);
void write_finding(JsonWriter& json, const Finding& finding);
void write_task_summary(JsonWriter& json, const TaskSummary& summary);

// Each of these writes fields into the open object.
void write_identity(JsonWriter& json, const Application& app);
void write_log_quality(JsonWriter& json, const Application& app);
void write_what_if(JsonWriter& json, const Analysis& analysis);
void write_settings(JsonWriter& json, const Application& app, const Analysis& analysis);
void write_stage_fields(JsonWriter& json, const StageAttempt& stage, const StageProfile& profile);
// The counts and metric totals, under Spark's names.
void write_stage_totals(JsonWriter& json, const StageAttempt& stage);

// Writes the catalogue's metrics nested as Spark nests them: `name` picks taskSummary's or taskMetrics' names.
void write_metric_fields(JsonWriter& json, std::string_view MetricSpec::* name,
                         std::string_view MetricGroupSpec::* group_name,
                         const std::function<void(Metric)>& write_value);

// The name that notReported gives a metric: its stage total's, which is unique without its group.
inline std::string_view reported_name(Metric metric) { return spec_of(metric).total_name; }

}  // namespace skewscope
