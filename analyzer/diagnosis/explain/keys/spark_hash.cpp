#include "analyzer/diagnosis/explain/keys/spark_hash.h"

#include <bit>
#include <cstring>

namespace skewscope {
namespace {

std::uint32_t mix_word(std::uint32_t state, std::uint32_t word) {
  state ^= std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
  return (std::rotl(state, 13) * 5) + 0xe6546b64U;
}

std::uint32_t hash_bytes(std::uint32_t state, const void* data, std::size_t size) {
  static_assert(std::endian::native == std::endian::little);
  const auto* const bytes = static_cast<const std::int8_t*>(data);
  std::size_t at = 0;
  for (std::uint32_t word = 0; at + sizeof word <= size; at += sizeof word) {
    std::memcpy(&word, bytes + at, sizeof word);
    state = mix_word(state, word);
  }
  // Here Spark departs from Murmur3: each leftover byte is sign-extended and gets a full round.
  for (; at < size; ++at) state = mix_word(state, static_cast<std::uint32_t>(std::int32_t{bytes[at]}));

  state ^= static_cast<std::uint32_t>(size);
  state = (state ^ (state >> 16)) * 0x85ebca6bU;
  state = (state ^ (state >> 13)) * 0xc2b2ae35U;
  return state ^ (state >> 16);
}

}  // namespace

std::int32_t spark_hash(std::span<const KeyValue> key) {
  std::uint32_t state = 42;
  for (const KeyValue& value : key) {
    if (const auto* word = std::get_if<std::int32_t>(&value)) state = hash_bytes(state, word, sizeof *word);
    if (const auto* wide = std::get_if<std::int64_t>(&value)) state = hash_bytes(state, wide, sizeof *wide);
    if (const auto* text = std::get_if<std::string>(&value)) state = hash_bytes(state, text->data(), text->size());
  }
  return static_cast<std::int32_t>(state);
}

std::int64_t partition_of(std::span<const KeyValue> key, std::int64_t partitions) {
  return ((spark_hash(key) % partitions) + partitions) % partitions;
}

}  // namespace skewscope
