// From the text of one log to its applications.
#pragma once

#include <vector>

#include "analyzer/eventlog/line_chunker.h"
#include "analyzer/eventlog/read_options.h"

namespace skewscope {

// What one input has expanded to so far. An archive's members share one, so that many small bombs add up.
class Expansion {
 public:
  explicit Expansion(const ReadOptions& options) : limits_(options.limits), stop_(options.stop) {}

  // Throws past a limit, or once the reading is cancelled.
  void add(std::int64_t text_bytes, std::int64_t wasted_bytes, std::int64_t new_events);
  bool exceeded() const { return exceeded_; }

 private:
  Limits limits_;
  std::stop_token stop_;
  std::int64_t text_bytes_ = 0;
  std::int64_t waste_balance_ = 0;
  bool exceeded_ = false;
};

struct PartsToRead {
  std::vector<LogPart> parts;
  std::string fallback_id;     // for a log that never names its application
  std::vector<Damage> damage;  // known before reading
};

// Throws when they hold no application.
std::vector<Application> read_parts(const PartsToRead& log, const ReadOptions& options, Expansion& expansion);

}  // namespace skewscope
