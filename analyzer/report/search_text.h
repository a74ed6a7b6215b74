// Searching for text as a page shows it, and not as it is stored.
#pragma once

#include <string>
#include <string_view>

namespace skewscope {

// Without the space around it, and with plain spaces for the unbreakable ones that a page puts before units.
std::string search_text_of(std::string_view typed);

// Pages drop the backticks around names, and write hot-key as "Hot key". ASCII letters match in either case.
bool shows_text(std::string_view stored, std::string_view wanted);

}  // namespace skewscope
