// From the text of one log to its applications.
#pragma once

#include <vector>

#include "analyzer/eventlog/expansion.h"
#include "analyzer/eventlog/line_chunker.h"
#include "analyzer/eventlog/read_options.h"

namespace skewscope {

struct PartsToRead {
  std::vector<LogPart> parts;
  std::string fallback_id;     // for a log that never names its application
  std::vector<Damage> damage;  // known before reading
};

// Throws when they hold no application.
std::vector<Application> read_parts(const PartsToRead& log, const ReadOptions& options, Expansion& expansion);

}  // namespace skewscope
