// Structured Streaming's events. Jackson writes them, so their keys are the names of Spark's fields.
#include "analyzer/eventlog/parse/event_readers.h"
#include "analyzer/model/parse_time.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

using json::Key;
using json::Value;

// The same bound as on every other time in a log, so that sums of a few cannot overflow.
constexpr std::int64_t stream_time_bound_ms = std::int64_t{1} << 46;

std::optional<std::int64_t> written_time(Value& value) {
  const auto time_ms = parse_time(std::string(json::text(value)));
  return time_ms && *time_ms >= 0 && *time_ms < stream_time_bound_ms ? time_ms : std::nullopt;
}

// A source's own metrics are numbers in quotes.
std::int64_t reported_amount(Value& value) {
  const auto amount = value.first_byte() == '"' ? parse_integer(json::text(value)) : json::integer(value);
  return amount && *amount >= 0 ? *amount : unreported_in_batch;
}

// Kafka's offsets are {"topic":{"0":120,"1":80}}, either as an object or as a string that holds one.
std::optional<std::int64_t> summed_offsets(Value& value) {
  std::optional<std::int64_t> sum;
  const auto add = [&](std::optional<std::int64_t> offset) {
    if (offset && *offset >= 0) sum = saturating_add(sum.value_or(0), *offset);
  };
  json::each_field(value, [&](Key, Value& topic) {
    json::each_field(topic, [&](Key, Value& offset) { add(json::integer(offset)); });
  });
  return sum;
}

std::optional<std::int64_t> summed_offsets(std::string_view text) {
  std::optional<std::int64_t> sum;
  for (text = after(text, ":"); !text.empty(); text = after(text, ":")) {
    const auto offset = parse_integer(before(text, ",}{"));
    if (offset && *offset >= 0) sum = saturating_add(sum.value_or(0), *offset);
  }
  return sum;
}

std::optional<std::int64_t> read_offsets(Value& value) {
  return value.opens_container() ? summed_offsets(value) : summed_offsets(json::text(value));
}

event::SourceProgress read_source(Value& object) {
  event::SourceProgress source;
  std::optional<std::int64_t> read_offset;
  std::optional<std::int64_t> latest_offset;
  const auto read_metric = [&](Key key, Value& value) {
    if (key == "maxOffsetsBehindLatest") source.offsets_behind = reported_amount(value);
    else if (key == "numBytesOutstanding") source.bytes_behind = reported_amount(value);
    else if (key == "numFilesOutstanding") source.files_behind = reported_amount(value);
    else if (key == "maxMsBehindLatest") source.ms_behind = reported_amount(value);
  };
  json::each_field(object, [&](Key key, Value& value) {
    if (key == "description") source.description = json::text(value);
    else if (key == "numInputRows") source.input_rows = std::max<std::int64_t>(reported_amount(value), 0);
    else if (key == "endOffset") read_offset = read_offsets(value);
    else if (key == "latestOffset") latest_offset = read_offsets(value);
    else if (key == "metrics") json::each_field(value, read_metric);
  });
  // The metric is of the worst partition alone. Other sources' offsets are not counts.
  if (source.description.starts_with("Kafka") && read_offset && latest_offset)
    source.offsets_behind = std::max<std::int64_t>(*latest_offset - *read_offset, 0);
  return source;
}

event::StateProgress read_state(Value& object) {
  event::StateProgress state;
  json::each_field(object, [&](Key key, Value& value) {
    if (key == "operatorName") state.name = json::text(value);
    else if (key == "numRowsTotal") state.rows = reported_amount(value);
    else if (key == "memoryUsedBytes") state.bytes = reported_amount(value);
    else if (key == "numRowsRemoved") state.removed_rows = reported_amount(value);
    else if (key == "commitTimeMs") state.commit_ms = reported_amount(value);
    else if (key == "numShufflePartitions") state.partitions = reported_amount(value);
  });
  return state;
}

void read_durations(Value& object, event::StreamProgress& batch) {
  json::each_field(object, [&](Key key, Value& value) {
    const std::int64_t ms = json::timestamp(value).value_or(0);
    if (key == "triggerExecution") batch.duration_ms = ms;
    else if (key == "addBatch") batch.work_ms = ms;
    else if (key == "queryPlanning") batch.planning_ms = ms;
    else if (key == "walCommit" || key == "commitOffsets") batch.checkpoint_ms += ms;
    else if (key == "latestOffset" || key == "getOffset" || key == "getBatch") batch.offsets_ms += ms;
  });
  batch.checkpoint_ms = std::min(batch.checkpoint_ms, batch.duration_ms);
  batch.offsets_ms = std::min(batch.offsets_ms, batch.duration_ms);
}

void read_identity(Key key, Value& value, event::StreamIdentity& stream) {
  if (key == "id") stream.id = json::text(value);
  else if (key == "runId") stream.run_id = json::text(value);
  else if (key == "name") stream.name = json::text(value);
}

}  // namespace

void read_event(const json::Value& line, event::StreamStart& start) {
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "timestamp") start.time_ms = written_time(value);
    else read_identity(key, value, start.stream);
  });
}

void read_event(const json::Value& line, event::StreamProgress& batch) {
  std::optional<std::int64_t> id;
  std::optional<std::int64_t> start_ms;
  const auto read_event_time = [&](Key key, Value& value) {
    if (key == "watermark") batch.watermark_ms = written_time(value).value_or(0);
  };
  const auto read_sink = [&](Key key, Value& value) {
    if (key == "description") batch.sink = json::text(value);
  };
  const auto add_source = [&](Value& source) { batch.sources.push_back(read_source(source)); };
  const auto add_state = [&](Value& state) { batch.states.push_back(read_state(state)); };
  const auto read_progress = [&](Key key, Value& value) {
    if (key == "batchId") id = json::integer(value);
    else if (key == "timestamp") start_ms = written_time(value);
    else if (key == "durationMs") read_durations(value, batch);
    else if (key == "eventTime") json::each_field(value, read_event_time);
    else if (key == "sources") json::each_element(value, add_source);
    else if (key == "stateOperators") json::each_element(value, add_state);
    else if (key == "sink") json::each_field(value, read_sink);
    else read_identity(key, value, batch.stream);
  };
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "progress") json::each_field(value, read_progress);
  });
  batch.id = json::required(id);
  batch.start_ms = json::required(start_ms);
}

void read_event(const json::Value& line, event::StreamEnd& end) {
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "exception") end.error = json::text(value);
    else read_identity(key, value, end.stream);
  });
}

}  // namespace skewscope
