// Task events are nearly all of a log's bytes: measure any change here with bench/.
#include <algorithm>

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

// A template and not a recursive function, so that it can be inlined.
template <int LevelsBelow>
void read_metric_group(Value& object, MetricGroup group, std::size_t& expected, event::TaskEnd& task) {
  // Two of these still add up without overflow.
  constexpr std::int64_t max_metric = std::int64_t{1} << 60;
  json::each_field(object, [&](Key key, Value& value) {
    if constexpr (LevelsBelow > 0) {
      if (value.raw_json_token().starts_with('{')) {
        const auto* const nested = std::ranges::find_if(nested_metric_groups, [&](const MetricGroupSpec& spec) {
          return spec.parent == group && key.is_long_name(spec.log_key);
        });
        if (nested != nested_metric_groups.end())
          return read_metric_group<LevelsBelow - 1>(value, nested->group, expected, task);
      }
    }
    const auto at = find_from<logged_metric_count>(expected, [&](std::size_t candidate) {
      return metric_catalogue[candidate].group == group && key.is_long_name(metric_catalogue[candidate].log_key);
    });
    if (!at) return;
    const auto number = json::integer(value);
    const bool usable = number && *number >= 0 && *number < max_metric;
    task.metrics[*at] = usable ? *number : 0;
    (usable ? task.valid : task.invalid) |= MetricSet{1} << *at;
  });
}

// Gives whether any was above zero.
bool read_peaks(Value& object, ExecutorPeaks& peaks) {
  std::size_t expected = 0;
  bool any = false;
  json::each_field(object, [&](Key key, Value& value) {
    const std::int64_t reading = json::integer(value).value_or(0);
    // Most tasks end between two polls and log only zeros.
    if (reading <= 0) return;
    const auto at = find_from<executor_metric_names.size()>(
        expected, [&](std::size_t candidate) { return key.is_long_name(executor_metric_names[candidate]); });
    if (at) peaks.values[*at] = std::max(peaks.values[*at], reading);
    any = true;
  });
  return any;
}

// SQL metrics are integers inside strings. Spark's own are bare numbers, and repeat "Task Metrics".
void read_accumulable(Value& element, std::vector<event::AccumulatorUpdate>& updates) {
  json::Object object;
  if (!json::is_present(element.get_object().get(object))) return;
  std::int64_t id = -1;
  std::int64_t update = 0;
  bool has_value = false;
  for (auto next : object) {
    json::Field field = std::move(next).take_value();
    const Key key(field);
    Value& value = field.value();
    if (key == "ID") {
      id = json::integer(value).value_or(-1);
    } else if (key == "Update") {
      has_value = *value.raw_json_token().data() == '"' && value.get_int64_in_string().get(update) == simdjson::SUCCESS;
      if (!has_value) return;
    }
    if (id < 0 || !has_value) continue;
    event::AccumulatorUpdate& added = updates.emplace_back();
    added.id = id;
    added.value = update;
    return;
  }
}

std::span<const event::AccumulatorUpdate> read_accumulables(Value& array, Arena& arena) {
  thread_local std::vector<event::AccumulatorUpdate> scratch;
  std::vector<event::AccumulatorUpdate>& updates = scratch;
  updates.clear();
  json::each_element(array, [&](Value& element) { read_accumulable(element, updates); });
  return arena.copy<event::AccumulatorUpdate>(updates);
}

std::uint8_t locality_of(std::string_view name) {
  return static_cast<std::uint8_t>(std::find(locality_names.begin(), locality_names.end() - 1, name) -
                                   locality_names.begin());
}

bool read_start_field(Key key, Value& value, event::TaskStart& task, Arena& arena) {
  if (key == "Task ID") task.task_id = json::required(json::integer(value));
  else if (key == "Index") task.index = json::small_integer(value).value_or(0);
  else if (key == "Attempt") task.attempt = json::small_integer(value).value_or(0);
  else if (key == "Partition ID") task.partition_id = json::small_integer(value).value_or(-1);
  else if (key == "Launch Time") task.launch_ms = json::timestamp(value).value_or(0);
  else if (key == "Executor ID") task.executor_id = arena.copy(json::text(value));
  else if (key == "Host") task.host = arena.copy(json::text(value));
  else if (key == "Locality") task.locality = locality_of(json::text(value));
  else if (key == "Speculative") task.speculative = json::boolean(value);
  else return false;
  return true;
}

void read_end_info(Value& object, event::TaskEnd& task, Arena& arena) {
  json::each_field(object, [&](Key key, Value& value) {
    if (read_start_field(key, value, task.start, arena)) return;
    if (key == "Getting Result Time") task.getting_result_ms = json::timestamp(value).value_or(0);
    else if (key == "Finish Time") task.finish_ms = json::timestamp(value).value_or(0);
    else if (key == "Accumulables") task.sql_updates = read_accumulables(value, arena);
  });
}

void read_end_reason(Value& object, event::TaskEnd& task, Arena& arena) {
  std::string_view reason;
  std::string_view description;
  json::each_field(object, [&](Key key, Value& value) {
    if (key == "Reason") reason = json::text(value);
    else if (key == "Class Name") task.class_name = arena.copy(json::text(value));
    else if (key == "Description") description = json::text(value);
    else if (key == "Full Stack Trace" || key == "Message" || key == "Loss Reason" || key == "Kill Reason")
      task.message = arena.copy(json::text(value));
  });
  if (reason == "Success") {
    task.status = TaskStatus::success;
  } else if (!reason.empty()) {
    task.status = reason == "TaskKilled" || reason == "TaskCommitDenied" ? TaskStatus::killed : TaskStatus::failed;
    task.resubmitted = reason == "Resubmitted";
    task.reason = arena.copy(reason);
    if (task.message.empty()) task.message = arena.copy(description);
  }
}

bool read_stage_key(Key key, Value& value, StageKey& stage) {
  if (key == "Stage ID") stage.stage_id = json::required(json::small_integer(value));
  else if (key == "Stage Attempt ID") stage.attempt_id = json::small_integer(value).value_or(0);
  else return false;
  return true;
}

void require_identity(const event::TaskStart& task) {
  if (task.stage.stage_id < 0 || task.stage.attempt_id < 0 || task.task_id < 0) json::throw_malformed();
}

}  // namespace

[[gnu::flatten]] void read_event(json::Document& line, event::TaskStart& task, Arena& arena) {
  task.stage.stage_id = -1;
  json::each_event_field(line, [&](Key key, Value& value) {
    if (read_stage_key(key, value, task.stage) || key != "Task Info") return;
    json::each_field(value,
                     [&](Key info_key, Value& info_value) { read_start_field(info_key, info_value, task, arena); });
  });
  require_identity(task);
}

[[gnu::flatten]] void read_event(json::Document& line, event::TaskEnd& task, Arena& arena) {
  task.start.stage.stage_id = -1;
  std::size_t expected_metric = 0;
  json::each_event_field(line, [&](Key key, Value& value) {
    if (read_stage_key(key, value, task.start.stage)) return;
    if (key == "Task End Reason") read_end_reason(value, task, arena);
    else if (key == "Task Info") read_end_info(value, task, arena);
    else if (key == "Task Executor Metrics") task.has_peaks = read_peaks(value, task.executor_peaks);
    else if (key == "Task Metrics") read_metric_group<2>(value, MetricGroup::task, expected_metric, task);
  });
  require_identity(task.start);
  // Without both times its duration would be decades, or negative.
  if (task.status == TaskStatus::running || task.start.launch_ms == 0 ||
      (task.finish_ms == 0 && task.status == TaskStatus::success))
    json::throw_malformed();
}

void read_event(json::Document& line, event::ExecutorMetrics& metrics) {
  StageKey stage{-1, 0};
  const auto read_update = [&](Key key, Value& value) {
    if (!read_stage_key(key, value, stage) && key == "Executor Metrics") read_peaks(value, metrics.peaks);
  };
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "Executor ID") metrics.executor_id = json::text(value);
    else if (key == "Executor Metrics Updated")
      json::each_element(value, [&](Value& update) { json::each_field(update, read_update); });
    else read_update(key, value);
  });
  if (stage.stage_id >= 0) metrics.stage = stage;
}

}  // namespace skewscope
