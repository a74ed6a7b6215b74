// Pieces of the sentences in findings.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "analyzer/model/units.h"

namespace skewscope {

// A name or message from the log: on one line, cut short, and between backticks.
std::string named(std::string_view text, std::size_t max_bytes = 80);
// "`a`, `b` and `c`".
std::string named_list(std::span<const std::string> names);

std::string capitalised(std::string text);

// Sentences joined by spaces; empty ones are left out.
std::string sentences(std::initializer_list<std::string> parts);

}  // namespace skewscope
