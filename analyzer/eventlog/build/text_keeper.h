// The one way that text gets from events into the model: redacted, shared where it repeats, and counted.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/eventlog/build/redactor.h"
#include "analyzer/model/shared_text.h"

namespace skewscope {

class TextKeeper {
 public:
  explicit TextKeeper(std::int64_t max_bytes) : max_bytes_(max_bytes) {}

  std::string keep(std::string text);
  Settings keep(Settings settings);
  SharedText share(std::string text);

  // For text that was charged when it came.
  Redactor& redactor() { return redactor_; }

  // Counts other memory that the model holds, or gives it back. Throws past the limit.
  void charge(std::int64_t bytes) {
    kept_bytes_ += bytes;
    if (kept_bytes_ > max_bytes_) refuse();
  }

 private:
  [[noreturn]] void refuse() const;

  Redactor redactor_;
  // By the text as logged. Boost's own hash is slow on a call stack's kilobytes.
  boost::unordered_flat_map<std::string, SharedText, std::hash<std::string>> shared_;
  std::int64_t kept_bytes_ = 0;
  std::int64_t max_bytes_;
};

// Ids and hosts are cut short, and not counted.
constexpr std::size_t max_name_bytes = 255;
std::string short_name(std::string_view name);

// The memory that these hold, roughly.
std::int64_t bytes_in(const Settings& settings);

template <class Item>
std::int64_t bytes_in(const std::vector<Item>& items) {
  return static_cast<std::int64_t>(items.size() * sizeof(Item));
}

// Throws when a log holds more of something than its limit allows.
void require_within(std::size_t count, std::int64_t limit, const char* what);

}  // namespace skewscope
