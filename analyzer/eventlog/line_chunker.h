// Cuts the parts of one log into chunks of whole lines. A chunk never spans two parts.
#pragma once

#include <cstdlib>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/eventlog/bytes/decoders.h"

namespace skewscope {

struct LogPart {
  std::string name;  // empty for a log in one file
  std::function<std::unique_ptr<ByteSource>(const OnDamage&)> open_text;
};

// Reused from chunk to chunk, so that it stays in its thread's cache.
class ChunkBuffer {
 public:
  char* data() const { return bytes_.get(); }
  // Keeps the contents, and adds the parser's padding.
  void resize(std::size_t bytes);

 private:
  std::unique_ptr<char, decltype(&std::free)> bytes_{nullptr, &std::free};
  std::size_t size_ = 0;
};

struct Chunk {
  std::string_view text;  // in the caller's buffer, padded for the parser
  std::size_t part = 0;
  std::vector<DamageKind> damage;  // met while decoding it
};

class LineChunker {
 public:
  LineChunker(const std::vector<LogPart>& parts, std::size_t chunk_bytes, std::int64_t max_line_bytes)
      : parts_(parts), chunk_bytes_(chunk_bytes), max_line_bytes_(max_line_bytes) {}

  bool at_end() const { return part_ == parts_.size(); }
  Chunk next(ChunkBuffer& buffer);

 private:
  const std::vector<LogPart>& parts_;
  std::size_t chunk_bytes_;
  std::int64_t max_line_bytes_;
  std::size_t part_ = 0;
  std::unique_ptr<ByteSource> text_;
  std::string carried_;  // the start of a line that the last chunk had no room for
  std::vector<DamageKind> damage_;
};

}  // namespace skewscope
