// Digests as a form of log: a file holds one, or several end to end.
#pragma once

#include "analyzer/eventlog/read_options.h"

namespace skewscope {

// For ReadOptions::read_digests. Throws at the first that is damaged, or from a newer release.
bool read_digest_file(BufferedSource& bytes, const OnDigested& take);

}  // namespace skewscope
