// Standard output, for the commands that print a report.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "analyzer/error.h"

namespace skewscope {

inline bool wants_colour() { return ::isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr; }

// Throws if any of the report could not be written.
inline void finish_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw Error(ErrorKind::storage, "the report could not be written to standard output");
}

}  // namespace skewscope
