// Secrets that no name gives away: vendors' tokens, private keys, credentials in URLs, and some programs' short
// options.
#pragma once

#include <string_view>

#include "analyzer/eventlog/build/secrets/clues.h"

namespace skewscope {

void add_shape_starts(Clues& clues);

// The secret of a shape that starts at this position: a part of the text, which may start later. Empty without one.
std::string_view shaped_secret_at(std::string_view text, std::size_t at);

}  // namespace skewscope
