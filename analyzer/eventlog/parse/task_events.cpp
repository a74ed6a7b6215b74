// Task events are nearly all of a log's bytes: measure any change here with bench/.
#include <algorithm>
#include <charconv>

#include "analyzer/eventlog/parse/event_readers.h"

namespace skewscope {
namespace {

using json::Key;
using json::Value;

// Keys nearly always come in Spark's order, so the search starts just after the last match.
template <std::size_t Count, class Matches>
std::optional<std::size_t> find_from(std::size_t& expected, const Matches& matches) {
  for (std::size_t tried = 0, at = expected; tried < Count; ++tried, ++at) {
    if (at == Count) at = 0;
    if (matches(at)) {
      expected = at + 1;
      return at;
    }
  }
  return std::nullopt;
}

void read_metric_group(Value& object, MetricGroup group, std::size_t& expected, event::TaskEnd& task) {
  // Two of these still add up without overflow.
  constexpr std::int64_t max_metric = std::int64_t{1} << 60;
  json::each_field(object, [&](Key key, Value& value) {
    if (value.raw_json_token().starts_with('{')) {
      for (const MetricGroupSpec& nested : nested_metric_groups) {
        if (nested.parent == group && key == nested.log_key)
          return read_metric_group(value, nested.group, expected, task);
      }
      return;
    }
    const auto at = find_from<logged_metric_count>(expected, [&](std::size_t candidate) {
      return metric_catalogue[candidate].group == group && key == metric_catalogue[candidate].log_key;
    });
    if (!at) return;
    const auto number = json::integer(value);
    const bool usable = number && *number >= 0 && *number < max_metric;
    task.metrics[*at] = usable ? *number : 0;
    (usable ? task.valid : task.invalid) |= MetricSet{1} << *at;
  });
}

void read_peaks(Value& object, ExecutorPeaks& peaks) {
  std::size_t expected = 0;
  json::each_field(object, [&](Key key, Value& value) {
    // Most tasks end between two polls and log only zeros.
    if (value.raw_json_token().starts_with('0')) return void(expected = (expected + 1) % executor_metric_names.size());
    const auto at = find_from<executor_metric_names.size()>(
        expected, [&](std::size_t candidate) { return key == executor_metric_names[candidate]; });
    if (at) peaks.values[*at] = std::max(peaks.values[*at], json::integer(value).value_or(0));
  });
}

// SQL metrics are integers inside strings. Spark's own are bare numbers, and repeat "Task Metrics".
std::optional<std::int64_t> quoted_integer(std::string_view token) {
  if (!token.starts_with('"')) return std::nullopt;
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(token.begin() + 1, token.end(), number);
  return error == std::errc{} && end != token.end() && *end == '"' ? std::optional(number) : std::nullopt;
}

void read_accumulable(Value& element, std::vector<event::AccumulatorUpdate>& updates) {
  json::Object object;
  if (!json::is_present(element.get_object().get(object))) return;
  std::optional<std::int64_t> id;
  std::optional<std::int64_t> update;
  for (auto next : object) {
    json::Field field = std::move(next).take_value();
    const Key key(field);
    if (key == "ID") {
      id = json::integer(field.value());
    } else if (key == "Update") {
      update = quoted_integer(field.value().raw_json_token());
      if (!update) return;
    }
    if (id && update) return updates.push_back({*id, *update});
  }
}

void read_accumulables(Value& array, std::vector<event::AccumulatorUpdate>& updates) {
  // Gathered here first, so that each event allocates once.
  thread_local std::vector<event::AccumulatorUpdate> gathered;
  gathered.clear();
  json::each_element(array, [&](Value& element) { read_accumulable(element, gathered); });
  updates = gathered;
}

std::uint8_t locality_of(std::string_view name) {
  return static_cast<std::uint8_t>(std::find(locality_names.begin(), locality_names.end() - 1, name) -
                                   locality_names.begin());
}

bool read_start_field(Key key, Value& value, event::TaskStart& task) {
  if (key == "Task ID") task.task_id = json::required(json::integer(value));
  else if (key == "Index") task.index = json::small_integer(value).value_or(0);
  else if (key == "Attempt") task.attempt = json::small_integer(value).value_or(0);
  else if (key == "Partition ID") task.partition_id = json::small_integer(value).value_or(-1);
  else if (key == "Launch Time") task.launch_ms = json::timestamp(value).value_or(0);
  else if (key == "Executor ID") task.executor_id = json::text(value);
  else if (key == "Host") task.host = json::text(value);
  else if (key == "Locality") task.locality = locality_of(json::text(value));
  else if (key == "Speculative") task.speculative = json::boolean(value);
  else return false;
  return true;
}

void read_end_info(Value& object, event::TaskEnd& task) {
  json::each_field(object, [&](Key key, Value& value) {
    if (read_start_field(key, value, task.start)) return;
    if (key == "Getting Result Time") task.getting_result_ms = json::timestamp(value).value_or(0);
    else if (key == "Finish Time") task.finish_ms = json::timestamp(value).value_or(0);
    else if (key == "Accumulables") read_accumulables(value, task.sql_updates);
  });
}

void read_end_reason(Value& object, TaskFailure& outcome) {
  std::string_view description;
  json::each_field(object, [&](Key key, Value& value) {
    if (key == "Reason") outcome.reason = json::text(value);
    else if (key == "Class Name") outcome.class_name = json::text(value);
    else if (key == "Description") description = json::text(value);
    else if (key == "Full Stack Trace" || key == "Message" || key == "Loss Reason" || key == "Kill Reason")
      outcome.message = json::text(value);
  });
  if (outcome.message.empty()) outcome.message = description;
}

bool read_stage_key(Key key, Value& value, StageKey& stage) {
  if (key == "Stage ID") stage.stage_id = json::required(json::small_integer(value));
  else if (key == "Stage Attempt ID") stage.attempt_id = json::small_integer(value).value_or(0);
  else return false;
  return true;
}

void require_identity(const event::TaskStart& task) {
  if (task.stage.stage_id < 0 || task.task_id < 0) json::throw_malformed();
}

}  // namespace

void read_event(json::Object& object, event::TaskStart& task) {
  task.stage.stage_id = -1;
  json::each_field(object, [&](Key key, Value& value) {
    if (read_stage_key(key, value, task.stage) || key != "Task Info") return;
    json::each_field(value, [&](Key info_key, Value& info_value) { read_start_field(info_key, info_value, task); });
  });
  require_identity(task);
}

void read_event(json::Object& object, event::TaskEnd& task) {
  task.start.stage.stage_id = -1;
  std::size_t expected_metric = 0;
  json::each_field(object, [&](Key key, Value& value) {
    if (read_stage_key(key, value, task.start.stage)) return;
    if (key == "Task End Reason") read_end_reason(value, task.outcome);
    else if (key == "Task Info") read_end_info(value, task);
    else if (key == "Task Executor Metrics") read_peaks(value, task.executor_peaks);
    else if (key == "Task Metrics") read_metric_group(value, MetricGroup::task, expected_metric, task);
  });
  require_identity(task.start);
  // Without both times its duration would be decades, or negative.
  if (task.outcome.reason.empty() || task.start.launch_ms == 0 ||
      (task.finish_ms == 0 && task.outcome.reason == "Success"))
    json::throw_malformed();
}

void read_event(json::Object& object, event::ExecutorMetrics& metrics) {
  StageKey stage{-1, 0};
  const auto read_update = [&](Key key, Value& value) {
    if (!read_stage_key(key, value, stage) && key == "Executor Metrics") read_peaks(value, metrics.peaks);
  };
  json::each_field(object, [&](Key key, Value& value) {
    if (key == "Executor ID") metrics.executor_id = json::text(value);
    else if (key == "Executor Metrics Updated")
      json::each_element(value, [&](Value& update) { json::each_field(update, read_update); });
    else read_update(key, value);
  });
  if (stage.stage_id >= 0) metrics.stage = stage;
}

}  // namespace skewscope
