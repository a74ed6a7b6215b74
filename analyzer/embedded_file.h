// A file compiled into the executable by cmake/embed.cmake.
#pragma once

#include <span>
#include <string_view>

namespace skewscope {

struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};

}  // namespace skewscope
