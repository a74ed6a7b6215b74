// The bundled web interface, compiled into the executable.
#pragma once

#include <algorithm>

#include "analyzer/embedded_file.h"

namespace skewscope {

std::span<const EmbeddedFile> web_files();

// The name is one of those in web/CMakeLists.txt.
inline std::string_view web_file(std::string_view name) {
  return std::ranges::find(web_files(), name, &EmbeddedFile::name)->bytes;
}

}  // namespace skewscope
