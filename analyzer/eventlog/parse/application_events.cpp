// Events about the application, its environment and its executors.
#include <cmath>

#include "analyzer/eventlog/parse/event_readers.h"
#include "analyzer/model/units.h"

namespace skewscope {

using json::Key;
using json::Value;

namespace {

// Rounded down, so that as many shares fit a GPU as Spark finds.
std::int64_t millionths(std::string_view amount) { return rounded(std::floor(parse_real(amount).value_or(0) * 1e6)); }

}  // namespace

void read_event(const json::Value& line, event::LogStart& start) {
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "Spark Version") start.spark_version = json::text(value);
    else if (key == "SparkContext Id") start.context_id = json::integer(value).value_or(0);
    else if (key == "Rollover Number") start.rollover = json::small_integer(value).value_or(0);
  });
}

void read_event(const json::Value& line, event::ApplicationStart& start) {
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "App ID") start.id = json::text(value);
    else if (key == "App Attempt ID") start.attempt_id = json::optional_text(value);
    else if (key == "App Name") start.name = json::text(value);
    else if (key == "User") start.user = json::text(value);
    else if (key == "Timestamp") start.time_ms = json::timestamp(value).value_or(0);
  });
}

void read_event(const json::Value& line, event::ApplicationEnd& end) {
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "Timestamp") end.time_ms = json::timestamp(value).value_or(0);
    else if (key == "ExitCode") end.exit_code = json::small_integer(value);
  });
}

void read_event(const json::Value& line, event::Environment& environment) {
  json::each_event_field(line, [&](Key key, Value& value) {
    for (const char* section : {"Spark Properties", "JVM Information", "Hadoop Properties", "System Properties",
                                "Metrics Properties", "Classpath Entries"}) {
      if (key == section) environment.sections[section] = json::settings(value);
    }
  });
}

void read_event(const json::Value& line, event::ResourceProfile& profile) {
  const auto read_task = [&](Key resource, Value& request) {
    json::each_field(request, [&](Key key, Value& value) {
      if (key != "Amount") return;
      if (resource == "cpus") profile.task_cpus = json::small_integer(value).value_or(0);
      else if (resource == "gpu") profile.task_gpu_millionths = millionths(value.token());
    });
  };
  const auto read_executor = [&](Key resource, Value& request) {
    if (resource != "gpu") return;
    json::each_field(request, [&](Key key, Value& value) {
      if (key == "Amount") profile.executor_gpus = json::small_integer(value).value_or(0);
    });
  };
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "Resource Profile Id") profile.id = json::small_integer(value).value_or(0);
    else if (key == "Task Resource Requests") json::each_field(value, read_task);
    else if (key == "Executor Resource Requests") json::each_field(value, read_executor);
  });
}

void read_event(const json::Value& line, event::ExecutorAdded& executor) {
  const auto read_info = [&](Key key, Value& value) {
    if (key == "Host") executor.host = json::text(value);
    else if (key == "Total Cores") executor.cores = json::small_integer(value).value_or(0);
    else if (key == "Resource Profile Id") executor.resource_profile_id = json::small_integer(value).value_or(0);
  };
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "Executor ID") executor.id = json::text(value);
    else if (key == "Timestamp") executor.time_ms = json::timestamp(value).value_or(0);
    else if (key == "Executor Info") json::each_field(value, read_info);
  });
}

void read_event(const json::Value& line, event::ExecutorRemoved& executor) {
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "Executor ID") executor.id = json::text(value);
    else if (key == "Timestamp") executor.time_ms = json::timestamp(value).value_or(0);
    else if (key == "Removed Reason") executor.reason = json::text(value);
  });
}

void read_event(const json::Value& line, event::BlockManagerAdded& manager) {
  const auto read_address = [&](Key key, Value& value) {
    if (key == "Executor ID") manager.executor_id = json::text(value);
    else if (key == "Host") manager.host = json::text(value);
    else if (key == "Port") manager.port = json::small_integer(value).value_or(0);
  };
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "Block Manager ID") json::each_field(value, read_address);
    else if (key == "Maximum Memory") manager.max_bytes = json::integer(value).value_or(0);
    else if (key == "Timestamp") manager.time_ms = json::timestamp(value).value_or(0);
  });
}

void read_event(const json::Value& line, event::Excluded& exclusion) {
  std::optional<std::int32_t> stage_id;
  std::int32_t attempt_id = 0;
  json::each_event_field(line, [&](Key key, Value& value) {
    exclusion.is_node |= key == "hostId";
    if (key == "executorId" || key == "hostId") exclusion.name = json::text(value);
    else if (key == "time") exclusion.time_ms = json::timestamp(value).value_or(0);
    else if (key == "taskFailures" || key == "executorFailures")
      exclusion.failures = json::small_integer(value).value_or(0);
    else if (key == "stageId") stage_id = json::small_integer(value);
    else if (key == "stageAttemptId") attempt_id = json::small_integer(value).value_or(0);
  });
  if (stage_id) exclusion.stage = StageKey{*stage_id, attempt_id};
}

void read_event(const json::Value& line, event::ExclusionLifted& lifted) { read_event(line, lifted.of); }

}  // namespace skewscope
