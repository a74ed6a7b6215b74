// The one way that text gets from events into the model: redacted, shared where it repeats, and counted.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "analyzer/eventlog/build/redactor.h"
#include "analyzer/model/shared_text.h"

namespace skewscope {

class TextKeeper {
 public:
  explicit TextKeeper(std::int64_t max_bytes) : max_bytes_(max_bytes) {}

  std::string keep(std::string text);
  Settings keep(Settings settings);
  SharedText share(std::string text);

  // Counts other memory that the model holds, or gives it back. Throws past the limit.
  void charge(std::int64_t bytes);

 private:
  Redactor redactor_;
  std::unordered_map<std::string, SharedText> shared_;  // by the text as logged
  std::int64_t kept_bytes_ = 0;
  std::int64_t max_bytes_;
};

// Throws when a log holds more of something than its limit allows.
void require_within(std::size_t count, std::int64_t limit, const char* what);

}  // namespace skewscope
