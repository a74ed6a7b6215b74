// zip and tar, read as a stream. A member's name is only ever a label: nothing is extracted.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "analyzer/eventlog/bytes/decoders.h"

struct archive;

namespace skewscope {

class ArchiveReader {
 public:
  enum class Content : std::uint8_t {
    members,  // zip or tar
    stream,   // one file in xz, bzip2 or the lz4 tool's frames
  };

  ArchiveReader(std::unique_ptr<BufferedSource> input, Content content);

  // Moves to the next regular file and gives its name, or nothing at the end.
  std::optional<std::string> next_member();

  // Reads the current member. Damage ends it early, and is reported through on_damage.
  std::size_t read_member(std::span<char> buffer, const OnDamage& on_damage);

  // Reads what follows the last member, so that a codec around the archive gets to its checksum.
  void read_to_end();

  // Whether the archive broke off, so that later members may be lost.
  bool broken() const { return broken_; }

 private:
  static ssize_t feed(archive* handle, void* self, const void** bytes) noexcept;
  void rethrow_input_error();
  void next_block(const OnDamage& on_damage);

  std::unique_ptr<BufferedSource> input_;
  std::unique_ptr<archive, int (*)(archive*)> handle_;
  std::exception_ptr input_error_;  // exceptions must not pass through libarchive
  std::string_view block_;          // unread, in libarchive's memory
  bool input_ended_ = false;
  bool member_started_ = false;
  bool member_ended_ = true;
  bool broken_ = false;
};

std::unique_ptr<ByteSource> open_member(std::shared_ptr<ArchiveReader> reader, OnDamage on_damage);

}  // namespace skewscope
