// Reading a JSON-RPC message's values, and the errors that it can get.
#pragma once

#include <simdjson.h>

#include <cmath>
#include <functional>

#include "analyzer/report/json_writer.h"

namespace skewscope {

using MaybeJson = simdjson::simdjson_result<simdjson::dom::element>;

inline std::string_view text_in(const MaybeJson& value) { return value.is_string() ? value.get_string().value() : ""; }

// To JSON, 6.0 is the integer 6.
inline std::optional<std::int64_t> whole_number_in(simdjson::dom::element value) {
  if (value.is_int64()) return value.get_int64().value();
  if (!value.is_double()) return std::nullopt;
  constexpr double max_exact = 0x1p53;
  const double number = value.get_double().value();
  if (number != std::trunc(number) || std::abs(number) > max_exact) return std::nullopt;
  return static_cast<std::int64_t>(number);
}

enum class RpcError : std::int16_t {
  not_json = -32700,
  invalid_request = -32600,
  unknown_method = -32601,
  invalid_parameters = -32602,
  internal = -32603,
  header_mismatch = -32020,
  unsupported_version = -32022,
};

struct RpcFault {
  RpcError code = RpcError::internal;
  std::string message;
  unsigned http_status = 400;
  std::function<void(JsonWriter&)> write_data;
};

}  // namespace skewscope
