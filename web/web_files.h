// The bundled web interface, compiled into the executable.
#pragma once

#include "analyzer/embedded_file.h"

namespace skewscope {

std::span<const EmbeddedFile> web_files();

}  // namespace skewscope
