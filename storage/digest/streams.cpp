#include "storage/digest/streams.h"

#include <fmt/core.h>
#include <zstd.h>

#include <memory>

#include "analyzer/error.h"
#include "analyzer/eventlog/limits.h"

namespace skewscope {

std::optional<int> digest_version_of(std::string_view bytes) {
  if (!bytes.starts_with(digest_magic) || bytes.size() < digest_header_bytes) return std::nullopt;
  return static_cast<std::uint8_t>(bytes[digest_magic.size()]);
}

std::optional<std::size_t> size_of_first_digest(std::string_view bytes) {
  bytes.remove_prefix(digest_header_bytes);
  const std::size_t frame_bytes = ZSTD_findFrameCompressedSize(bytes.data(), bytes.size());
  return ZSTD_isError(frame_bytes) != 0 ? std::nullopt : std::optional(digest_header_bytes + frame_bytes);
}

void throw_damaged_digest() {
  throw Error(ErrorKind::storage, "the stored facts of this run are damaged",
              "Delete the run and upload its log again");
}

std::string pack_streams(const NamedStreams& streams) {
  StreamWriter all;
  for (const auto& [name, bytes] : streams) {
    all.text(name);
    all.text(bytes);
  }
  const std::string& plain = all.bytes();
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), &ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);

  std::string digest = std::string(digest_magic) + char{digest_version};
  const std::size_t header_bytes = digest.size();
  digest.resize(header_bytes + ZSTD_compressBound(plain.size()));
  const std::size_t packed_bytes = ZSTD_compress2(context.get(), digest.data() + header_bytes,
                                                  digest.size() - header_bytes, plain.data(), plain.size());
  if (ZSTD_isError(packed_bytes) != 0) throw Error(ErrorKind::storage, ZSTD_getErrorName(packed_bytes));
  digest.resize(header_bytes + packed_bytes);
  return digest;
}

NamedStreams unpack_streams(std::string_view digest, std::string& unpacked) {
  const std::optional<int> version = digest_version_of(digest);
  if (version > digest_version) {
    throw Error(ErrorKind::storage, fmt::format("this run was stored by a newer Skewscope (format {})", *version),
                "Upgrade Skewscope");
  }
  if (version != digest_version) throw_damaged_digest();
  digest.remove_prefix(digest_header_bytes);
  // zstd's values for "unknown" and "error" are past the limit too.
  const auto plain_bytes = ZSTD_getFrameContentSize(digest.data(), digest.size());
  if (plain_bytes > static_cast<std::uint64_t>(2 * Limits().kept_bytes)) throw_damaged_digest();
  unpacked.resize(plain_bytes);
  if (ZSTD_decompress(unpacked.data(), unpacked.size(), digest.data(), digest.size()) != plain_bytes)
    throw_damaged_digest();

  NamedStreams streams;
  for (StreamReader all(unpacked); !all.at_end();) {
    const std::string_view name = all.text();
    streams[name] = all.text();
  }
  return streams;
}

}  // namespace skewscope
