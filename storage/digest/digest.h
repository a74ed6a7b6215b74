// A run's facts as compact bytes that stand on their own. docs/storage.md describes the format.
#pragma once

#include <string>
#include <string_view>

#include "analyzer/history/census.h"

namespace skewscope {

struct Digest {
  std::string bytes;
  std::size_t loaded_bytes = 0;  // an estimate of the memory that the Application takes
};

Digest encode_digest(const Application& app);

struct DecodedDigest {
  Application app;
  std::size_t loaded_bytes = 0;
  bool needs_redaction = false;  // it was made by a release that hid less
};

// The database's own text needs no check.
enum class TextCheck : std::uint8_t { none, utf8 };

// Throws ErrorKind::storage when the bytes are damaged, or come from a newer release.
DecodedDigest decode_digest(std::string_view bytes, TextCheck check = TextCheck::none);

// Other records are kept in the same format.
std::string encode_outline(const Outline& outline);
Outline decode_outline(std::string_view bytes);
std::string encode_census(const Census& census);
Census decode_census(std::string_view bytes);

}  // namespace skewscope
