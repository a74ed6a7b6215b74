#include "tests/eventlog/log_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/report/json_writer.h"
#include "analyzer/stats/percentiles.h"
#include "tests/support/files.h"

namespace skewscope::test {
namespace {

template <class Value>
std::string as_json(const Value& value) {
  JsonWriter json;
  json.value(value);
  return json.take();
}

std::string event_line(std::string_view type, const std::string& fields) {
  return fmt::format("{{\"Event\":\"{}\",{}}}\n", type, fields);
}

std::string sql_line(std::string_view type, int query, const std::string& fields) {
  return event_line(fmt::format("org.apache.spark.sql.execution.ui.SparkListener{}", type),
                    fmt::format(R"("executionId":{},{})", query, fields));
}

std::string stage_info(int stage, int tasks, const std::string& more) {
  return fmt::format(R"({{"Stage ID":{},"Stage Attempt ID":0,"Stage Name":"run","Number of Tasks":{}{}}})", stage,
                     tasks, more);
}

std::string task_fields(const line::Task& task, std::int64_t finish_ms) {
  return fmt::format(R"("Stage ID":{},"Stage Attempt ID":0,"Task Info":{{"Task ID":{},"Index":{},"Launch Time":2000,)"
                     R"("Executor ID":"1","Host":"worker","Finish Time":{},"Accumulables":[{}]}})",
                     task.stage, task.id, task.id, finish_ms, task.accumulables);
}

}  // namespace

const Application& sample_run() { return load_run("null-key"); }

const std::string& sample_text() {
  static const std::string text = text_of_run("null-key");
  return text;
}

std::vector<std::string> sample_lines() { return cut_into_parts(sample_text(), sample_text().size()); }
std::filesystem::path sample_in(const std::string& codec) {
  return fixture("formats/" + sample_run().id + "." + codec);
}
std::filesystem::path sample_rolling_folder() { return fixture("formats/eventlog_v2_" + sample_run().id); }

std::string joined(std::span<const std::string> lines) {
  std::string text;
  for (const std::string& line : lines) text += line;
  return text;
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  all.reserve(text.size() * times);
  for (std::size_t time = 0; time < times; ++time) all += text;
  return all;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  std::size_t at = text.find(from);
  if (at == std::string::npos) throw std::runtime_error("the text has no " + from);
  for (; at != std::string::npos; at = text.find(from, at + to.size())) text.replace(at, from.size(), to);
  return text;
}

std::string json_quoted(const std::string& text) { return as_json(text); }

std::vector<std::string> cut_into_parts(const std::string& text, std::size_t count) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start < text.size(); start += parts.back().size()) {
    const std::size_t end = std::min(text.find('\n', start + (text.size() / count)), text.size());
    parts.push_back(text.substr(start, end + 1 - start));
  }
  return parts;
}

std::string damage_in(const Application& app) {
  std::string text;
  for (const Damage& damage : app.damage)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", spec_of(damage.kind).name, damage.count);
  return text;
}

Application without_damage(Application app) {
  app.damage.clear();
  return app;
}

std::map<StageKey, std::vector<std::int64_t>> percentile_tables(const Application& app) {
  std::map<StageKey, std::vector<std::int64_t>> tables;
  for (const StageAttempt& stage : app.stages) {
    std::vector<std::int64_t>& table = tables[stage.key];
    table = {stage.complete_tasks, stage.failed_tasks, stage.killed_tasks, total_of(stage, Metric::run_ms)};
    for (const auto& row : summarise_tasks(stage).value_or(TaskSummary{}).values)
      table.insert(table.end(), row.begin(), row.end());
  }
  return tables;
}

Refusal refusal_in(const Read& read) {
  const auto count = std::ranges::count(read.refusals, false, &Refusal::stray);
  if (count != 1) throw std::runtime_error(fmt::format("{} refusals", count));
  return *std::ranges::find(read.refusals, false, &Refusal::stray);
}

namespace line {

std::string log_start(const std::string& version) {
  return event_line("SparkListenerLogStart", R"("Spark Version":)" + as_json(version));
}

std::string databricks_start(int rollover, int context_id) {
  return event_line("DBCEventLoggingListenerMetadata",
                    fmt::format(R"("Spark Version":"3.5.0","Timestamp":900,"Rollover Number":{},"SparkContext Id":{})",
                                rollover, context_id));
}

std::string application_start(const std::string& id, const std::string& more) {
  return event_line("SparkListenerApplicationStart",
                    fmt::format(R"("App Name":"test","App ID":"{}","Timestamp":1000,"User":"etl"{})", id, more));
}

std::string application_end() { return event_line("SparkListenerApplicationEnd", R"("Timestamp":9000)"); }

std::string environment(const Settings& properties, const Settings& system) {
  return event_line("SparkListenerEnvironmentUpdate", fmt::format(R"("System Properties":{},"Spark Properties":{})",
                                                                  as_json(system), as_json(properties)));
}

std::string job_start(int job, int stage, int tasks, const Settings& properties) {
  return event_line(
      "SparkListenerJobStart",
      fmt::format(R"("Job ID":{},"Submission Time":1500,"Stage Infos":[{}],"Stage IDs":[{}],"Properties":{})", job,
                  stage_info(stage, tasks, ""), stage, as_json(properties)));
}

std::string job_end(int job, const std::string& error) {
  const std::string result = error.empty()
                                 ? R"("Result":"JobSucceeded")"
                                 : fmt::format(R"("Result":"JobFailed","Exception":{{"Message":{}}})", as_json(error));
  return event_line("SparkListenerJobEnd",
                    fmt::format(R"("Job ID":{},"Completion Time":8500,"Job Result":{{{}}})", job, result));
}

std::string stage_submitted(int stage, int tasks, const Settings& properties) {
  return event_line("SparkListenerStageSubmitted",
                    fmt::format(R"("Stage Info":{},"Properties":{})",
                                stage_info(stage, tasks, R"(,"Submission Time":1600)"), as_json(properties)));
}

std::string stage_completed(int stage, int tasks, const std::string& more) {
  return event_line(
      "SparkListenerStageCompleted",
      R"("Stage Info":)" + stage_info(stage, tasks, R"(,"Submission Time":1600,"Completion Time":8000)" + more));
}

std::string plan_node(const std::string& name, const std::string& text, const std::string& metrics,
                      const std::string& children) {
  return fmt::format(R"({{"nodeName":"{}","simpleString":{},"metrics":[{}],"children":[{}]}})", name, as_json(text),
                     metrics, children);
}

std::string query_start(int query, const std::string& plan, const std::string& more) {
  return sql_line("SQLExecutionStart", query, fmt::format(R"("sparkPlanInfo":{},"time":1400{})", plan, more));
}

std::string plan_update(int query, const std::string& plan) {
  return sql_line("SQLAdaptiveExecutionUpdate", query, R"("sparkPlanInfo":)" + plan);
}

std::string driver_update(int query, int accumulator, int value) {
  return sql_line("DriverAccumUpdates", query, fmt::format(R"("accumUpdates":[[{},{}]])", accumulator, value));
}

std::string query_end(int query, const std::string& error) {
  return sql_line("SQLExecutionEnd", query, R"("time":8600,"errorMessage":)" + as_json(error));
}

std::string task_start(const Task& task) { return event_line("SparkListenerTaskStart", task_fields(task, 0)); }

std::string task_end(const Task& task) {
  return event_line("SparkListenerTaskEnd",
                    fmt::format(R"({},"Task End Reason":{},"Task Metrics":{})",
                                task_fields(task, 2000 + task.duration_ms), task.reason, task.metrics));
}

}  // namespace line

std::string log_around(const std::string& events) {
  return line::log_start() + line::application_start() + events + line::application_end();
}

std::string job_of(const std::vector<line::Task>& tasks, const Settings& properties) {
  const int count = static_cast<int>(tasks.size());
  std::string text = line::job_start(0, 0, count, properties) + line::stage_submitted(0, count, properties);
  for (const line::Task& task : tasks) text += line::task_start(task) + line::task_end(task);
  return text + line::stage_completed(0, count) + line::job_end(0);
}

}  // namespace skewscope::test
