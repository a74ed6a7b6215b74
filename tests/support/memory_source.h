// Bytes in memory as a stream, for tests and fuzzers.
#pragma once

#include <algorithm>
#include <string>

#include "analyzer/eventlog/bytes/byte_source.h"

namespace skewscope::test {

class MemorySource final : public ByteSource {
 public:
  // A small max_read imitates a pipe, whose reads end anywhere.
  explicit MemorySource(std::string bytes, std::size_t max_read = SIZE_MAX)
      : bytes_(std::move(bytes)), max_read_(max_read) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t count = bytes_.copy(buffer.data(), std::min(buffer.size(), max_read_), offset_);
    offset_ += count;
    return count;
  }

 private:
  std::string bytes_;
  std::size_t max_read_;
  std::size_t offset_ = 0;
};

inline std::string read_all(ByteSource& source, std::size_t max_bytes = SIZE_MAX, std::size_t read_bytes = 65536) {
  std::string all;
  std::string buffer(read_bytes, '\0');
  while (all.size() < max_bytes) {
    const std::size_t count = source.read(buffer);
    if (count == 0) break;
    all.append(buffer, 0, count);
  }
  return all;
}

}  // namespace skewscope::test
