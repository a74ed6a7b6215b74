#include "analyzer/report/json_writer.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>
#include <tuple>

namespace skewscope {

struct JsonWriter::State {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer{buffer};
  std::FILE* stream = nullptr;
};

JsonWriter::JsonWriter(std::FILE* stream) : state_(std::make_unique<State>()) {
  state_->stream = stream;
  state_->writer.SetMaxDecimalPlaces(6);
}

JsonWriter::~JsonWriter() = default;

std::string JsonWriter::take() {
  std::string text(state_->buffer.GetString(), state_->buffer.GetSize());
  state_->buffer.Clear();
  return text;
}

// A failed write sets the stream's error flag, which its owner checks once.
void JsonWriter::flush() {
  std::ignore = std::fwrite(state_->buffer.GetString(), 1, state_->buffer.GetSize(), state_->stream);
  state_->buffer.Clear();
}

void JsonWriter::end_object() {
  state_->writer.EndObject();
  constexpr std::size_t flush_bytes = std::size_t{64} << 10;
  if (state_->stream != nullptr && state_->buffer.GetSize() > flush_bytes) flush();
}

void JsonWriter::begin_object() { state_->writer.StartObject(); }
void JsonWriter::begin_array() { state_->writer.StartArray(); }
void JsonWriter::end_array() { state_->writer.EndArray(); }
void JsonWriter::key(std::string_view name) { value(name); }
void JsonWriter::null() { state_->writer.Null(); }
void JsonWriter::boolean(bool flag) { state_->writer.Bool(flag); }
void JsonWriter::integer(std::int64_t number) { state_->writer.Int64(number); }
void JsonWriter::raw(std::string_view json) {
  state_->writer.RawValue(json.data(), json.size(), rapidjson::kObjectType);
}

void JsonWriter::value(std::string_view text) {
  state_->writer.String(text.empty() ? "" : text.data(), static_cast<rapidjson::SizeType>(text.size()));
}

void JsonWriter::value(double number) {
  if (std::isfinite(number)) state_->writer.Double(number);
  else null();
}

}  // namespace skewscope
