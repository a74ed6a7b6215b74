// RapidJSON 1.1, which would do this, computes with null pointers, and so stops every run under UBSan.
#include "analyzer/report/json_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <tuple>
#include <utility>

namespace skewscope {
namespace {

bool needs_escape(char byte) { return static_cast<unsigned char>(byte) < ' ' || byte == '"' || byte == '\\'; }

void append_escape(fmt::memory_buffer& text, char byte) {
  constexpr std::string_view with_a_letter = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  if (const std::size_t at = with_a_letter.find(byte); at != std::string_view::npos)
    text.append(std::array{'\\', letters[at]});
  else fmt::format_to(std::back_inserter(text), "\\u{:04X}", static_cast<unsigned char>(byte));
}

}  // namespace

struct JsonWriter::State {
  fmt::memory_buffer text;  // unlike a string, it appends inline
  std::FILE* stream = nullptr;
  bool after_value = false;

  // Gives the text, ready for the next key or value.
  fmt::memory_buffer& next(bool ends_a_value) {
    if (std::exchange(after_value, ends_a_value)) text.push_back(',');
    return text;
  }

  void close(char bracket) {
    text.push_back(bracket);
    after_value = true;
  }
};

JsonWriter::JsonWriter(std::FILE* stream) : state_(std::make_unique<State>()) { state_->stream = stream; }
JsonWriter::~JsonWriter() = default;

std::string JsonWriter::take() {
  state_->after_value = false;
  return fmt::to_string(std::exchange(state_->text, fmt::memory_buffer()));
}

// A failed write sets the stream's error flag, which its owner checks once.
void JsonWriter::flush() {
  std::ignore = std::fwrite(state_->text.data(), 1, state_->text.size(), state_->stream);
  state_->text.clear();
}

void JsonWriter::end_object() {
  state_->close('}');
  flush_if_full();
}

void JsonWriter::flush_if_full() {
  constexpr std::size_t flush_bytes = std::size_t{64} << 10;
  if (state_->stream != nullptr && state_->text.size() > flush_bytes) flush();
}

void JsonWriter::begin_object() { state_->next(false).push_back('{'); }
void JsonWriter::begin_array() { state_->next(false).push_back('['); }
void JsonWriter::end_array() { state_->close(']'); }
void JsonWriter::raw(std::string_view json) { state_->next(true).append(json); }
void JsonWriter::null() { raw("null"); }
void JsonWriter::boolean(bool flag) { raw(flag ? "true" : "false"); }

void JsonWriter::key(std::string_view name) {
  value(name);
  state_->text.push_back(':');
  state_->after_value = false;
}

void JsonWriter::integer(std::int64_t number) {
  std::array<char, 20> digits{};
  raw({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
}

void JsonWriter::value(std::string_view text) {
  fmt::memory_buffer& json = state_->next(true);
  json.push_back('"');
  while (true) {
    const auto plain_bytes = static_cast<std::size_t>(
        std::ranges::find_if(text, [](char byte) { return needs_escape(byte); }) - text.begin());
    json.append(text.substr(0, plain_bytes));
    if (plain_bytes == text.size()) break;
    append_escape(json, text[plain_bytes]);
    text.remove_prefix(plain_bytes + 1);
  }
  json.push_back('"');
}

void JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  constexpr std::size_t max_decimals = 6;
  std::array<char, 400> buffer{};  // the longest double has 327 characters
  std::string_view digits(buffer.data(),
                          std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::fixed).ptr);
  const std::size_t point = digits.find('.');
  if (point != std::string_view::npos) {
    digits = digits.substr(0, point + 1 + max_decimals);
    digits = digits.substr(0, std::max(digits.find_last_not_of('0'), point + 1) + 1);
  }
  raw(digits);
  if (point == std::string_view::npos) state_->text.append(std::string_view(".0"));
}

}  // namespace skewscope
