#include "analyzer/eventlog/line_chunker.h"

#include <fmt/core.h>

#include <cstring>
#include <new>
#include <utility>

#include "analyzer/error.h"
#include "analyzer/eventlog/limits.h"
#include "analyzer/eventlog/parse/chunk_parser.h"

namespace skewscope {

void ChunkBuffer::resize(std::size_t bytes) {
  // Plans of a megabyte are routine, so only a buffer far beyond them shrinks again.
  constexpr std::size_t max_idle_bytes = std::size_t{8} << 20;
  if (bytes <= size_ && size_ <= max_idle_bytes) return;
  // realloc grows a large block in place, where a vector would copy and zero it.
  void* const moved = std::realloc(bytes_.get(), bytes + chunk_padding);  // NOLINT(cppcoreguidelines-no-malloc)
  if (moved == nullptr) throw std::bad_alloc();
  std::ignore = bytes_.release();
  bytes_.reset(static_cast<char*>(moved));
  size_ = bytes;
}

Chunk LineChunker::next(ChunkBuffer& buffer) {
  if (!text_) text_ = parts_[part_].open_text([this](DamageKind kind) { damage_.push_back(kind); });

  const std::size_t part = part_;
  std::size_t size = carried_.size();
  std::size_t capacity = size + chunk_bytes_;
  buffer.resize(capacity);
  std::memcpy(buffer.data(), carried_.data(), size);
  carried_.clear();

  for (std::size_t searched = size;;) {
    const std::size_t count = text_->read({buffer.data() + size, capacity - size});
    size += count;
    if (count == 0) {
      text_.reset();
      ++part_;
      break;
    }
    if (size < capacity) continue;
    if (const auto* last_break = static_cast<const char*>(::memrchr(buffer.data() + searched, '\n', size - searched))) {
      const auto whole_lines = static_cast<std::size_t>(last_break + 1 - buffer.data());
      carried_.assign(last_break + 1, size - whole_lines);
      size = whole_lines;
      break;
    }
    if (std::cmp_greater(size, max_line_bytes_)) {
      throw Error(ErrorKind::over_limit,
                  fmt::format("has a line longer than {} MiB, the limit", max_line_bytes_ / mebibyte),
                  "If it is a plan, lower spark.sql.maxPlanStringLength");
    }
    searched = size;
    capacity = std::min(capacity + std::max(chunk_bytes_, capacity / 8), static_cast<std::size_t>(max_line_bytes_) + 1);
    buffer.resize(capacity);
  }
  std::memset(buffer.data() + size, '\n', chunk_padding);
  return {{buffer.data(), size}, part, std::exchange(damage_, {})};
}

}  // namespace skewscope
