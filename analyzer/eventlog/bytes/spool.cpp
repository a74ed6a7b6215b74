#include "analyzer/eventlog/bytes/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "analyzer/error.h"

namespace skewscope {
namespace {

[[noreturn]] void throw_spool_error() {
  throw Error(ErrorKind::unreadable,
              "cannot be unpacked into a temporary file: " + std::generic_category().message(errno),
              "Set TMPDIR to a folder with room, or unpack the archive");
}

class SpooledRange final : public ByteSource {
 public:
  SpooledRange(int descriptor, std::int64_t offset, std::int64_t bytes)
      : descriptor_(descriptor), offset_(offset), end_(offset + bytes) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t wanted = std::min(buffer.size(), static_cast<std::size_t>(end_ - offset_));
    const ssize_t count = TEMP_FAILURE_RETRY(::pread(descriptor_, buffer.data(), wanted, offset_));
    if (count < 0) throw_spool_error();
    offset_ += count;
    return static_cast<std::size_t>(count);
  }

 private:
  int descriptor_;
  std::int64_t offset_;
  std::int64_t end_;
};

}  // namespace

Spool::Spool(const std::filesystem::path& folder) {
  std::string name = (folder.empty() ? std::filesystem::temp_directory_path() : folder) / "skewscope-XXXXXX";
  descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) throw_spool_error();
  ::unlink(name.c_str());
}

Spool::~Spool() { ::close(descriptor_); }

void Spool::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) throw_spool_error();
    size_ += count;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::unique_ptr<ByteSource> Spool::open(std::int64_t offset, std::int64_t bytes) const {
  return std::make_unique<SpooledRange>(descriptor_, offset, bytes);
}

}  // namespace skewscope
