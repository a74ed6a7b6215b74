#include "storage/digest/digest_file.h"

#include <fmt/core.h>

#include "analyzer/eventlog/build/redact_again.h"
#include "analyzer/eventlog/bytes/byte_source.h"
#include "storage/digest/consistency.h"
#include "storage/digest/digest.h"
#include "storage/digest/streams.h"

namespace skewscope {
namespace {

[[noreturn]] void throw_damaged_digest_file() {
  throw Error(ErrorKind::unreadable, "is a damaged or incomplete digest", "Make it again from its log");
}

std::string_view peek_digest(BufferedSource& bytes) {
  const std::optional<int> version = digest_version_of(bytes.peek(digest_header_bytes));
  if (!version) throw_damaged_digest_file();
  if (*version > digest_version) {
    throw Error(ErrorKind::unreadable, fmt::format("is a digest from a newer Skewscope (format {})", *version),
                "Upgrade Skewscope");
  }
  for (std::size_t wanted = digest_header_bytes; wanted < gibibyte;) {
    const std::string_view at_hand = bytes.peek(wanted);
    if (const auto size = size_of_first_digest(at_hand)) return at_hand.substr(0, *size);
    if (at_hand.size() < wanted) break;
    wanted = 2 * at_hand.size();
  }
  throw_damaged_digest_file();
}

DecodedDigest decode_from_file(std::string_view digest) {
  try {
    DecodedDigest decoded = decode_digest(digest, TextCheck::utf8);
    if (is_consistent(decoded.app)) return decoded;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its words are about the database
  }
  throw_damaged_digest_file();
}

}  // namespace

bool read_digest_file(BufferedSource& bytes, const OnDigested& take) {
  if (!digest_version_of(bytes.peek(digest_header_bytes))) return false;
  while (!bytes.peek(1).empty()) {
    const std::string_view digest = peek_digest(bytes);
    DecodedDigest decoded = decode_from_file(digest);
    if (Redactor redactor; decoded.needs_redaction) redact_again(decoded.app, redactor);
    bytes.skip(digest.size());
    take(std::move(decoded.app), static_cast<std::int64_t>(decoded.loaded_bytes));
  }
  return true;
}

}  // namespace skewscope
