// A digest's container: named streams of numbers and text, compressed together. Like values lie side by side, which
// is what makes it small, and a reader ignores the streams that it does not know.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace skewscope {

constexpr std::string_view digest_magic = "SKEWSCOPE-DIGEST";
constexpr std::size_t digest_header_bytes = digest_magic.size() + 1;
// Raise it only when a stream changes its meaning. Adding or dropping one needs no new version.
constexpr int digest_version = 1;

// Holds the redaction_revision that a run was redacted under. No member of the model can have this name.
constexpr std::string_view redaction_stream = "#redaction";

// Nothing when the bytes do not start as a digest does.
std::optional<int> digest_version_of(std::string_view bytes);

// Of the digest whose header the bytes start with. Nothing unless they hold all of it.
std::optional<std::size_t> size_of_first_digest(std::string_view bytes);

[[noreturn]] void throw_damaged_digest();

class StreamWriter {
 public:
  void count(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<char>(value | 0x80));
    bytes_.push_back(static_cast<char>(value));
  }

  // As its difference from the last, because ids and times rise slowly.
  void number(std::int64_t value) {
    const std::uint64_t step = static_cast<std::uint64_t>(value) - last_;
    last_ += step;
    count((step << 1) ^ (0 - (step >> 63)));
  }

  void text(std::string_view value) {
    count(value.size());
    bytes_ += value;
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  std::uint64_t last_ = 0;
};

class StreamReader {
 public:
  explicit StreamReader(std::string_view bytes = {}) : bytes_(bytes) {}

  bool at_end() const { return bytes_.empty(); }

  std::uint64_t count() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !bytes_.empty(); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(bytes_.front());
      bytes_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    throw_damaged_digest();
  }

  std::int64_t number() {
    const std::uint64_t folded = count();
    last_ += (folded >> 1) ^ (0 - (folded & 1));
    return static_cast<std::int64_t>(last_);
  }

  std::string_view text() {
    const std::uint64_t size = count();
    if (size > bytes_.size()) throw_damaged_digest();
    const std::string_view value = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return value;
  }

 private:
  std::string_view bytes_;
  std::uint64_t last_ = 0;
};

using NamedStreams = std::map<std::string_view, std::string_view>;

std::string pack_streams(const NamedStreams& streams);

// The streams point into `unpacked`.
NamedStreams unpack_streams(std::string_view digest, std::string& unpacked);

}  // namespace skewscope
