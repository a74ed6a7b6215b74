#include "server/http/negotiation.h"

#include <fmt/core.h>
#include <libdeflate.h>
#include <re2/re2.h>
#include <xxhash.h>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

bool accepts_gzip(std::string_view accept_encoding) {
  static const RE2 unless_refused(R"((?i)(?:^|,)\s*gzip\s*(?:$|,|;\s*q=[0.]*[1-9]))");
  return RE2::PartialMatch(accept_encoding, unless_refused);
}

std::string gzipped(std::string_view text) {
  constexpr int fastest_level = 1;
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(fastest_level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string bytes(libdeflate_gzip_compress_bound(compressor.get(), text.size()), '\0');
  bytes.resize(libdeflate_gzip_compress(compressor.get(), text.data(), text.size(), bytes.data(), bytes.size()));
  bytes.shrink_to_fit();
  return bytes;
}

}  // namespace

void Negotiation::apply(Response& response, std::string_view if_none_match, std::string_view accept_encoding) {
  if (response.status != 200) return;
  const XXH128_hash_t hash = XXH3_128bits(response.body.data(), response.body.size());
  const std::string tag = fmt::format("\"{:016x}{:016x}\"", hash.high64, hash.low64);
  // Weak, because one tag stands for both encodings. A client keeps the reply, and asks each time whether it holds.
  response.headers.emplace_back("ETag", "W/" + tag);
  response.headers.emplace_back("Cache-Control", "private, no-cache");
  response.headers.emplace_back("Vary", "Accept-Encoding, Origin");
  if (if_none_match == "*" || contains(if_none_match, tag)) {
    response.status = 304;
    response.body.clear();
    return;
  }
  constexpr std::size_t one_packet_bytes = 1400;
  if (response.body.size() <= one_packet_bytes || !accepts_gzip(accept_encoding)) return;
  auto bytes = compressed_.find(tag);
  if (!bytes) {
    bytes = std::make_shared<std::string>(gzipped(response.body));
    constexpr std::size_t entry_bytes = 256;
    compressed_.put(tag, bytes, entry_bytes + bytes->size());
  }
  response.body = *bytes;
  response.headers.emplace_back("Content-Encoding", "gzip");
}

}  // namespace skewscope
