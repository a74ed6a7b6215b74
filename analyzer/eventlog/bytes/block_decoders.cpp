// The block framings that Spark's Java libraries put around lz4, lzf and snappy.
#include <lz4.h>
#include <snappy.h>
#include <xxhash.h>

extern "C" {
#include <lzf.h>
}

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "analyzer/eventlog/bytes/decoders.h"

namespace skewscope {
namespace {

// lz4-java's ceiling. Spark's blocks are 32 KiB unless configured otherwise.
constexpr std::size_t max_block_bytes = std::size_t{32} << 20;

enum class Outcome : std::uint8_t {
  decoded,
  no_header,  // no block starts here
  corrupt,    // a header, but its data does not decode
  cut_short,  // the stream ends inside the block
};

const unsigned char* bytes_at(std::string_view block, std::size_t offset) {
  return reinterpret_cast<const unsigned char*>(block.data()) + offset;
}

// Each decodes the block at the head of the input, and consumes it only on success.

Outcome next_lz4_block(BufferedSource& input, std::string& plain) {
  constexpr std::size_t header_bytes = 21;
  std::string_view block = input.peek(header_bytes);
  if (block.size() < header_bytes) return Outcome::cut_short;
  if (!block.starts_with(lz4_block_magic)) return Outcome::no_header;
  const unsigned method = *bytes_at(block, 8) >> 4U;
  const std::size_t stored_bytes = boost::endian::load_little_u32(bytes_at(block, 9));
  const std::size_t plain_bytes = boost::endian::load_little_u32(bytes_at(block, 13));
  const std::uint32_t checksum = boost::endian::load_little_u32(bytes_at(block, 17));
  if (std::max(stored_bytes, plain_bytes) > max_block_bytes || method < 1 || method > 2) return Outcome::no_header;

  block = input.peek(header_bytes + stored_bytes).substr(header_bytes, stored_bytes);
  if (block.size() < stored_bytes) return Outcome::cut_short;
  if (method == 1) {
    plain = block;
  } else {
    constexpr std::size_t max_expansion = 255;
    if (plain_bytes > stored_bytes * max_expansion) return Outcome::corrupt;
    plain.resize(plain_bytes);
    const int size = static_cast<int>(plain_bytes);
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the block's size is passed too
    if (LZ4_decompress_safe(block.data(), plain.data(), static_cast<int>(stored_bytes), size) != size)
      return Outcome::corrupt;
  }
  // lz4-java keeps only 28 bits of the hash. An empty block marks an end, after which more may follow.
  constexpr std::uint32_t seed = 0x9747b28c;
  constexpr std::uint32_t kept_bits = 0x0FFFFFFF;
  if (plain.size() != plain_bytes ||
      (plain_bytes > 0 && (XXH32(plain.data(), plain_bytes, seed) & kept_bits) != checksum))
    return Outcome::corrupt;
  input.skip(header_bytes + stored_bytes);
  return Outcome::decoded;
}

Outcome next_lzf_block(BufferedSource& input, std::string& plain) {
  constexpr std::size_t stored_header_bytes = 5;
  constexpr std::size_t packed_header_bytes = 7;
  std::string_view block = input.peek(stored_header_bytes);
  if (block.size() < stored_header_bytes) return Outcome::cut_short;
  if (!block.starts_with("ZV") || *bytes_at(block, 2) > 1) return Outcome::no_header;
  const bool packed = block[2] == 1;
  const std::size_t header_bytes = packed ? packed_header_bytes : stored_header_bytes;
  const unsigned stored_bytes = boost::endian::load_big_u16(bytes_at(block, 3));

  block = input.peek(header_bytes + stored_bytes);
  if (block.size() < header_bytes + stored_bytes) return Outcome::cut_short;
  if (packed) {
    const unsigned plain_bytes = boost::endian::load_big_u16(bytes_at(block, stored_header_bytes));
    plain.resize(plain_bytes);
    if (stored_bytes == 0 || plain_bytes == 0 ||
        lzf_decompress(bytes_at(block, header_bytes), stored_bytes, plain.data(), plain_bytes) != plain_bytes)
      return Outcome::corrupt;
  } else {
    plain = block.substr(header_bytes, stored_bytes);
  }
  input.skip(header_bytes + stored_bytes);
  return Outcome::decoded;
}

Outcome next_snappy_block(BufferedSource& input, std::string& plain) {
  constexpr std::size_t stream_header_bytes = 16;
  constexpr std::size_t length_bytes = 4;
  std::string_view block = input.peek(stream_header_bytes);
  if (block.starts_with(snappy_magic)) {
    if (block.size() < stream_header_bytes) return Outcome::cut_short;
    plain.clear();
    input.skip(stream_header_bytes);
    return Outcome::decoded;
  }
  if (block.size() <= length_bytes) return Outcome::cut_short;

  // Blocks have no marker. Their two lengths must agree, which random bytes rarely do.
  const std::size_t stored_bytes = boost::endian::load_big_u32(bytes_at(block, 0));
  std::size_t plain_bytes = 0;
  constexpr std::size_t max_expansion = 32;
  if (!snappy::GetUncompressedLength(block.data() + length_bytes, block.size() - length_bytes, &plain_bytes)) {
    return block.size() < stream_header_bytes ? Outcome::cut_short : Outcome::no_header;
  }
  if (stored_bytes == 0 || plain_bytes > max_block_bytes || stored_bytes > snappy::MaxCompressedLength(plain_bytes) ||
      plain_bytes > stored_bytes * max_expansion)
    return Outcome::no_header;

  block = input.peek(length_bytes + stored_bytes).substr(length_bytes, stored_bytes);
  if (block.size() < stored_bytes) return Outcome::cut_short;
  if (!snappy::Uncompress(block.data(), block.size(), &plain)) return Outcome::corrupt;
  input.skip(length_bytes + stored_bytes);
  return Outcome::decoded;
}

class BlockDecoder final : public ByteSource {
 public:
  using NextBlock = Outcome (*)(BufferedSource&, std::string&);

  BlockDecoder(std::unique_ptr<BufferedSource> input, NextBlock next_block, OnDamage on_damage)
      : input_(std::move(input)), next_block_(next_block), on_damage_(std::move(on_damage)) {}

  std::size_t read(std::span<char> buffer) override {
    while (delivered_ == plain_.size()) {
      if (!refill()) return 0;
    }
    const std::size_t count = std::min(buffer.size(), plain_.size() - delivered_);
    std::memcpy(buffer.data(), plain_.data() + delivered_, count);
    delivered_ += count;
    return count;
  }

 private:
  bool has_input() { return failed_blocks_ <= max_corrupt_places && !input_->peek(1).empty(); }

  // Changes what is delivered only once it has a whole block, so a read can go on after the source has thrown.
  bool refill() {
    while (has_input()) {
      const Outcome outcome = next_block_(*input_, block_);
      if (outcome == Outcome::decoded) {
        if (std::exchange(gap_opened_by_, std::nullopt)) {
          on_damage_(DamageKind::corrupt_block);
          block_.insert(0, 1, '\n');
        }
        plain_.swap(block_);
        delivered_ = 0;
        return true;
      }
      // A damaged length looks like the end of the file, so only a search that finds nothing more tells them apart.
      if (!gap_opened_by_) gap_opened_by_ = outcome;
      if (outcome == Outcome::corrupt) ++failed_blocks_;
      input_->skip(1);
    }
    if (const auto first = std::exchange(gap_opened_by_, std::nullopt))
      on_damage_(first == Outcome::cut_short ? DamageKind::truncated : DamageKind::corrupt_block);
    return false;
  }

  std::unique_ptr<BufferedSource> input_;
  NextBlock next_block_;
  OnDamage on_damage_;
  std::string block_;
  std::string plain_;
  std::optional<Outcome> gap_opened_by_;

  std::size_t delivered_ = 0;
  int failed_blocks_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> decode_lz4_blocks(std::unique_ptr<BufferedSource> input, OnDamage on_damage) {
  return std::make_unique<BlockDecoder>(std::move(input), next_lz4_block, std::move(on_damage));
}

std::unique_ptr<ByteSource> decode_lzf_blocks(std::unique_ptr<BufferedSource> input, OnDamage on_damage) {
  return std::make_unique<BlockDecoder>(std::move(input), next_lzf_block, std::move(on_damage));
}

std::unique_ptr<ByteSource> decode_snappy_blocks(std::unique_ptr<BufferedSource> input, OnDamage on_damage) {
  return std::make_unique<BlockDecoder>(std::move(input), next_snappy_block, std::move(on_damage));
}

}  // namespace skewscope
