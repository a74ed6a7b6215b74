// What stands in a secret's place.
#pragma once

#include <string_view>

namespace skewscope {

// Spark's own mark, so that scripts which know it need no change.
constexpr std::string_view redacted_mark = "*********(redacted)";

}  // namespace skewscope
