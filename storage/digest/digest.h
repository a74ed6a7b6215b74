// A run's facts as compact bytes that stand on their own. docs/storage.md describes the format.
#pragma once

#include <string>
#include <string_view>

#include "analyzer/model/application.h"

namespace skewscope {

struct Digest {
  std::string bytes;
  std::size_t loaded_bytes = 0;  // an estimate of the memory that the Application takes
};

Digest encode_digest(const Application& app);

struct DecodedDigest {
  Application app;
  std::size_t loaded_bytes = 0;
};

// Throws ErrorKind::storage when the bytes are damaged, or come from a newer release.
DecodedDigest decode_digest(std::string_view bytes);

}  // namespace skewscope
