// Events about jobs and stages.
#include "analyzer/eventlog/parse/event_readers.h"

namespace skewscope {
namespace {

using json::Key;
using json::Value;

// A scope is JSON inside a string: {"id":"41","name":"WholeStageCodegen (5)"}, and its parent after that.
std::string_view scope_name(std::string_view scope) {
  constexpr std::string_view opening = R"("name":")";
  const std::size_t found = scope.find(opening);
  if (found == std::string_view::npos) return {};
  scope.remove_prefix(found + opening.size());
  return scope.substr(0, scope.find('"'));
}

event::RddInfo read_rdd(Value& object) {
  event::RddInfo rdd;
  const auto read_storage_level = [&](Key key, Value& value) {
    if (key == "Use Disk" || key == "Use Memory") rdd.cached |= json::boolean(value);
  };
  json::each_field(object, [&](Key key, Value& value) {
    if (key == "RDD ID") rdd.id = json::small_integer(value).value_or(0);
    else if (key == "Name") rdd.name = json::text(value);
    else if (key == "Scope") rdd.scope = scope_name(json::text(value));
    else if (key == "Callsite") rdd.call_site = json::text(value);
    else if (key == "Parent IDs") rdd.parent_ids = json::small_integers(value);
    else if (key == "Storage Level") json::each_field(value, read_storage_level);
  });
  return rdd;
}

[[gnu::flatten, gnu::noinline]] event::StageInfo read_stage_info(Value& object) {
  event::StageInfo info;
  std::optional<std::int32_t> stage_id;
  json::each_field(object, [&](Key key, Value& value) {
    if (key == "Stage ID") stage_id = json::small_integer(value);
    else if (key == "Stage Attempt ID") info.key.attempt_id = json::small_integer(value).value_or(0);
    else if (key == "Stage Name") info.name = json::text(value);
    else if (key == "Number of Tasks") info.num_tasks = std::max(0, json::small_integer(value).value_or(0));
    else if (key == "RDD Info") json::each_element(value, [&](Value& rdd) { info.rdds.push_back(read_rdd(rdd)); });
    else if (key == "Parent IDs") info.parent_ids = json::small_integers(value);
    else if (key == "Details") info.details = json::text(value);
    else if (key == "Submission Time") info.submitted_ms = json::timestamp(value);
    else if (key == "Completion Time") info.completed_ms = json::timestamp(value);
    else if (key == "Failure Reason") info.failure_reason = json::optional_text(value);
    else if (key == "Resource Profile Id") info.resource_profile_id = json::small_integer(value).value_or(0);
  });
  info.key.stage_id = json::required(stage_id);
  if (info.key.stage_id < 0 || info.key.attempt_id < 0) json::throw_malformed();
  return info;
}

event::Properties read_properties(Value& object, bool with_settings) {
  event::Properties properties;
  json::each_field(object, [&](Key key, Value& value) {
    if (key == "spark.sql.execution.id") properties.query_id = parse_integer(json::text(value));
    else if (key == "spark.app.id") properties.application_id = json::text(value);
    else if (key == "spark.app.name") properties.application_name = json::text(value);
    else if (key == "spark.job.description") properties.description = json::text(value);
    else if (key == "spark.jobGroup.id") properties.group = json::text(value);
    else if (key == "spark.job.tags") properties.tags = json::text(value);
    else if (key == "spark.scheduler.pool") properties.pool = json::text(value);
    else if (key == "sql.streaming.queryId" || key == "spark.streaming.internal.batchTime") properties.streaming = true;
    else if (with_settings && key.starts_with("spark.sql.") && !key.starts_with("spark.sql.execution."))
      json::add_setting(key, value, properties.sql_settings);
  });
  return properties;
}

}  // namespace

void read_event(const json::Value& line, event::JobStart& job) {
  std::optional<std::int32_t> id;
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "Job ID") id = json::small_integer(value);
    else if (key == "Submission Time") job.time_ms = json::timestamp(value);
    else if (key == "Stage Infos")
      json::each_element(value, [&](Value& info) { job.stages.push_back(read_stage_info(info)); });
    else if (key == "Stage IDs") job.stage_ids = json::small_integers(value);
    else if (key == "Properties") job.properties = read_properties(value, true);
  });
  job.id = json::required(id);
}

void read_event(const json::Value& line, event::JobEnd& job) {
  std::optional<std::int32_t> id;
  const auto read_exception = [&](Key key, Value& value) {
    if (key == "Message") job.error = json::text(value);
  };
  const auto read_result = [&](Key key, Value& value) {
    if (key == "Result") job.succeeded = json::text(value) == "JobSucceeded";
    else if (key == "Exception") json::each_field(value, read_exception);
  };
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "Job ID") id = json::small_integer(value);
    else if (key == "Completion Time") job.time_ms = json::timestamp(value);
    else if (key == "Job Result") json::each_field(value, read_result);
  });
  job.id = json::required(id);
}

void read_event(const json::Value& line, event::StageSubmitted& stage) {
  std::optional<event::StageInfo> info;
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "Stage Info") info = read_stage_info(value);
    else if (key == "Properties") stage.properties = read_properties(value, false);
  });
  stage.info = json::required(std::move(info));
}

void read_event(const json::Value& line, event::StageCompleted& stage) {
  event::StageSubmitted same_shape;
  read_event(line, same_shape);
  stage.info = std::move(same_shape.info);
}

}  // namespace skewscope
