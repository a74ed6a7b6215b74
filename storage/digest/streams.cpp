#include "storage/digest/streams.h"

#include <fmt/core.h>
#include <zstd.h>

#include <memory>

#include "analyzer/error.h"
#include "analyzer/eventlog/limits.h"

namespace skewscope {
namespace {

constexpr std::string_view digest_magic = "SKEWSCOPE-DIGEST";
// Raise it only when a stream changes its meaning. Adding or dropping one needs no new version.
constexpr char digest_version = 1;

}  // namespace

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

  std::string digest = std::string(digest_magic) + digest_version;
  const std::size_t header_bytes = digest.size();
  digest.resize(header_bytes + ZSTD_compressBound(plain.size()));
  const std::size_t packed_bytes = ZSTD_compress2(context.get(), digest.data() + header_bytes,
                                                  digest.size() - header_bytes, plain.data(), plain.size());
  if (ZSTD_isError(packed_bytes) != 0) throw Error(ErrorKind::storage, ZSTD_getErrorName(packed_bytes));
  digest.resize(header_bytes + packed_bytes);
  return digest;
}

NamedStreams unpack_streams(std::string_view digest, std::string& unpacked) {
  if (!digest.starts_with(digest_magic) || digest.size() == digest_magic.size()) throw_damaged_digest();
  if (const char version = digest[digest_magic.size()]; version != digest_version) {
    throw Error(ErrorKind::storage,
                fmt::format("this run was stored by a newer Skewscope (format {})", static_cast<std::uint8_t>(version)),
                "Upgrade Skewscope");
  }
  digest.remove_prefix(digest_magic.size() + 1);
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
