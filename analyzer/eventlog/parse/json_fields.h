// Reading one JSON value with simdjson On-Demand. Objects are walked once, in whatever order their keys come.
// Broken structure throws; a value of the wrong type reads as absent.
#pragma once

#include <simdjson.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/settings.h"

namespace skewscope::json {

using Document = simdjson::ondemand::document;
using Value = simdjson::ondemand::value;
using Object = simdjson::ondemand::object;
using Field = simdjson::ondemand::field;

// A key as it stands in the input. Spark's keys need no escapes, so they compare without being decoded.
class Key {
 public:
  explicit Key(const Field& field) : raw_(field.key().raw()) {}

  // The input is padded by more than the longest name.
  bool operator==(std::string_view name) const {
    return std::memcmp(raw_, name.data(), name.size()) == 0 && raw_[name.size()] == '"';
  }
  bool starts_with(std::string_view prefix) const { return std::memcmp(raw_, prefix.data(), prefix.size()) == 0; }
  const char* raw() const { return raw_; }

 private:
  const char* raw_;
};

[[noreturn]] inline void throw_malformed() { throw simdjson::simdjson_error(simdjson::TAPE_ERROR); }

template <class T>
T required(std::optional<T> value) {
  if (!value) throw_malformed();
  return *std::move(value);
}

// Whether the value was of the wanted type.
inline bool is_present(simdjson::error_code error) {
  if (error != simdjson::SUCCESS && error != simdjson::INCORRECT_TYPE) throw_malformed();
  return error == simdjson::SUCCESS;
}

// Looks on from the last field found, and wraps around.
inline bool find(Object& object, std::string_view key, Value& value) {
  const simdjson::error_code error = object.find_field_unordered(key).get(value);
  if (error != simdjson::SUCCESS && error != simdjson::NO_SUCH_FIELD) throw_malformed();
  return error == simdjson::SUCCESS;
}

template <class Visit>
void each_member(Object& object, const Visit& visit) {
  for (auto next : object) {
    Field field = std::move(next).take_value();
    visit(field);
  }
}

template <class Visit>
void each_member(Value& value, const Visit& visit) {
  Object object;
  if (is_present(value.get_object().get(object))) each_member(object, visit);
}

template <class Container, class Visit>
void each_field(Container& container, const Visit& visit) {
  each_member(container, [&](Field& field) { visit(Key(field), field.value()); });
}

// Visits the fields of a line's one object, and throws if anything follows it. The parser's position lives in the
// document: in a local one, a caller marked [[gnu::flatten]] keeps it in registers.
template <class Visit>
void each_event_field(Document& line, const Visit& visit) {
  Document document = std::move(line);
  Object object = document.get_object();
  each_field(object, visit);
  if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) throw_malformed();
}

template <class Visit>
void each_element(Value& value, const Visit& visit) {
  simdjson::ondemand::array array;
  if (!is_present(value.get_array().get(array))) return;
  for (auto next : array) {
    Value element = next.value();
    visit(element);
  }
}

inline char first_byte(Value& value) { return *value.raw_json_token().data(); }

// Out of line, and given only the token, so that the common case stays small and keeps its registers.
[[gnu::noinline, gnu::cold]] inline std::optional<std::int64_t> rounded_real(std::string_view token) {
  constexpr double max_real = 9e18;
  const std::optional<double> real = parse_real(token);
  return real && std::abs(*real) < max_real ? std::optional(std::llround(*real)) : std::nullopt;
}

// Also takes 12.0 and 1.7e12, as tools that re-serialise JSON write them.
inline std::optional<std::int64_t> integer(Value& value) {
  std::int64_t whole = 0;
  if (value.get_int64().get(whole) == simdjson::SUCCESS) [[likely]]
    return whole;
  return rounded_real(value.raw_json_token());
}

inline std::optional<std::int32_t> small_integer(Value& value) {
  const auto whole = integer(value);
  if (!whole || !std::in_range<std::int32_t>(*whole)) return std::nullopt;
  return static_cast<std::int32_t>(*whole);
}

// Milliseconds since the epoch. The bound, the year 4199, keeps later arithmetic from overflowing.
inline std::optional<std::int64_t> timestamp(Value& value) {
  constexpr std::int64_t max_ms = std::int64_t{1} << 46;
  const auto time_ms = integer(value);
  return time_ms && *time_ms >= 0 && *time_ms < max_ms ? time_ms : std::nullopt;
}

inline bool boolean(Value& value) {
  bool flag = false;
  return value.get_bool().get(flag) == simdjson::SUCCESS && flag;
}

// Valid until the next line is parsed.
inline std::optional<std::string_view> optional_text(Value& value) {
  const std::string_view token = value.raw_json_token();
  std::string_view decoded;
  const simdjson::error_code error = value.get_string().get(decoded);
  // Java strings may hold half a surrogate pair. Keeping the escapes is better than losing the event.
  if (error == simdjson::STRING_ERROR) return token.substr(1, token.rfind('"') - 1);
  return is_present(error) ? std::optional(decoded) : std::nullopt;
}

inline std::string_view text(Value& value) { return optional_text(value).value_or(std::string_view()); }

inline std::vector<std::int32_t> small_integers(Value& value) {
  std::vector<std::int32_t> all;
  each_element(value, [&](Value& element) { all.push_back(required(small_integer(element))); });
  return all;
}

inline void add_setting(Field& field, Settings& settings) {
  std::string_view key;
  if (field.unescaped_key().get(key) == simdjson::SUCCESS) settings.emplace(key, text(field.value()));
}

inline Settings settings(Value& value) {
  Settings all;
  each_member(value, [&](Field& field) { add_setting(field, all); });
  return all;
}

}  // namespace skewscope::json
