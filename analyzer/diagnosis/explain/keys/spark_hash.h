// Spark SQL's hash partitioning: its variant of Murmur3, in which each key column's hash seeds the next.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>

namespace skewscope {

// NULL; a boolean, byte, short, int, date or float's bits; a long, timestamp, short decimal or double's bits; text.
using KeyValue = std::variant<std::monostate, std::int32_t, std::int64_t, std::string>;

std::int32_t spark_hash(std::span<const KeyValue> key);

// The reducer that gets the key. `partitions` must be positive.
std::int64_t partition_of(std::span<const KeyValue> key, std::int64_t partitions);

}  // namespace skewscope
