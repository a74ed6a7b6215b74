// One pass over a text that finds its secrets, by their names and by their shapes.
#pragma once

#include <string_view>
#include <vector>

namespace skewscope {

// Parts of the text, in no order. They may overlap, and one that is already redacted is found again.
std::vector<std::string_view> find_secrets(std::string_view text);

}  // namespace skewscope
