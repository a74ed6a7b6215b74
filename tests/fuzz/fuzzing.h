// What the fuzz targets share.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <tuple>

#include "analyzer/eventlog/read_options.h"
#include "tests/support/memory_source.h"

namespace skewscope::test {

inline std::string as_text(const std::uint8_t* data, std::size_t size) { return {data, data + size}; }

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::ignore = std::fprintf(stderr, "broken property: %s\n", property);
  std::abort();
}

// Limits that an input of a few kilobytes can reach.
inline ReadOptions fuzzing_options() {
  return {.threads = 1,
          .chunk_bytes = std::size_t{16} << 10,
          .limits = {.text_bytes = 4 * mebibyte,
                     .line_bytes = mebibyte,
                     .wasted_bytes = mebibyte,
                     .archive_members = 100,
                     .spool_bytes = mebibyte}};
}

}  // namespace skewscope::test
