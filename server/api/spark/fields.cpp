#include "server/api/spark/fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analyzer/error.h"
#include "analyzer/model/text.h"
#include "analyzer/report/json_report.h"
#include "server/time_text.h"

namespace skewscope::spark_api {
namespace {

std::string error_message_of(const TaskFailure& failure) {
  if (failure.message.empty()) return failure.class_name.empty() ? failure.reason : failure.class_name;
  const bool speaks_for_itself = failure.reason == "ExceptionFailure" || failure.reason == "TaskKilled";
  return speaks_for_itself ? failure.message : fmt::format("{}: {}", failure.reason, failure.message);
}

}  // namespace

void write_time_if_any(JsonWriter& json, std::string_view name, std::optional<std::int64_t> time_ms) {
  if (time_ms) json.field(name, spark_time_text(*time_ms));
}

void write_text_if_any(JsonWriter& json, std::string_view name, std::string_view text) {
  if (!text.empty()) json.field(name, text);
}

void write_empty_list(JsonWriter& json, std::string_view name) { json.field(name, std::span<const int>()); }
void write_empty_map(JsonWriter& json, std::string_view name) {
  json.object(name, [] {});
}

void write_peaks(JsonWriter& json, std::string_view name, const ExecutorPeaks& peaks) {
  json.object(name, [&] {
    for (std::size_t at = 0; at < peaks.values.size(); ++at)
      json.field(executor_metric_names.at(at), peaks.values.at(at));
  });
}

void write_task_fields(JsonWriter& json, const Application& app, const TaskTable& tasks, std::size_t row) {
  const auto get = [&](TaskField field) { return tasks.get(field, row); };
  const auto position = [&](TaskField field) { return static_cast<std::size_t>(get(field)); };
  const Executor& executor = app.executors.at(position(TaskField::executor));
  json.field("taskId", get(TaskField::task_id));
  json.field("index", get(TaskField::index));
  json.field("attempt", get(TaskField::attempt));
  json.field("partitionId", get(TaskField::partition_id));
  write_time_if_any(json, "launchTime", get(TaskField::launch_ms));
  if (const std::int64_t fetch_ms = get(TaskField::getting_result_ms); fetch_ms > 0)
    write_time_if_any(json, "resultFetchStart", tasks.end_ms(row) - fetch_ms);
  json.field("duration", get(TaskField::duration_ms));
  json.field("executorId", executor.id);
  json.field("host", executor.host);
  json.field("status", name_in(task_status_names, tasks.status(row)));
  json.field("taskLocality", locality_names.at(position(TaskField::locality)));
  json.field("speculative", get(TaskField::speculative) != 0);
  write_empty_list(json, "accumulatorUpdates");
  if (get(TaskField::failure) >= 0)
    json.field("errorMessage", error_message_of(app.failures.at(position(TaskField::failure))));
  // Spark gives zeros for a task that ended without metrics, and so takes all its time for scheduler delay.
  const bool has_ended = tasks.status(row) != TaskStatus::running;
  if (has_ended) {
    json.object("taskMetrics", [&] {
      write_metric_fields(json, &MetricSpec::task_name, &MetricGroupSpec::task_name,
                          [&](Metric metric) { json.value(tasks.get(metric, row)); });
    });
  }
  write_empty_map(json, "executorLogs");
  const bool is_all_delay = has_ended && !tasks.reports(Metric::run_ms, row);
  json.field("schedulerDelay", tasks.get(is_all_delay ? Metric::duration_ms : Metric::scheduler_delay_ms, row));
  json.field("gettingResultTime", get(TaskField::getting_result_ms));
}

std::int32_t id_in_path(const Request& request, std::string_view name) {
  const std::int64_t id = request.path_integer(name);
  if (!std::in_range<std::int32_t>(id)) throw Error(ErrorKind::not_found, fmt::format("no {} {}", name, id));
  return static_cast<std::int32_t>(id);
}

StageKey stage_in_path(const Request& request) {
  return {id_in_path(request, "stage"), id_in_path(request, "stageAttempt")};
}

std::int64_t completed_indices(std::span<const StageAttempt* const> attempts) {
  if (attempts.size() == 1) {
    const StageAttempt& only = *attempts.front();
    if (only.tasks.size() == 0 || only.tasks.column(TaskField::attempt).is_constant()) return only.complete_tasks;
  }
  std::vector<std::int64_t> indices;
  for (const StageAttempt* attempt : attempts) {
    const TaskTable& tasks = attempt->tasks;
    for (std::size_t row = 0; row < tasks.size(); ++row) {
      if (tasks.status(row) == TaskStatus::success && tasks.get(TaskField::late, row) == 0)
        indices.push_back(tasks.get(TaskField::index, row));
    }
  }
  std::ranges::sort(indices);
  return std::ranges::unique(indices).begin() - indices.begin();
}

}  // namespace skewscope::spark_api
