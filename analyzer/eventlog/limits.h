// What one input may hold. Each is far above what users bring; docs/logs.md lists them.
#pragma once

#include <cstdint>

namespace skewscope {

constexpr std::int64_t mebibyte = std::int64_t{1} << 20;
constexpr std::int64_t gibibyte = std::int64_t{1} << 30;

struct Limits {
  std::int64_t text_bytes = 200 * gibibyte;  // decoded, over all of an archive's members
  std::int64_t line_bytes = 512 * mebibyte;
  std::int64_t tasks = 20'000'000;
  std::int64_t records = 1'000'000;          // each of stage attempts, jobs, queries and executors
  std::int64_t kept_bytes = 6 * gibibyte;    // plans, texts and SQL metrics held in memory at once
  std::int64_t wasted_bytes = 2 * gibibyte;  // blank, malformed, repeated or stray data, beyond the useful data
  std::int64_t archive_members = 1'000'000;
  int nesting = 5;  // archives and codecs around one another; a zipped tar.gz of zstd parts has four
  // An archive's rolled parts wait on disk to be put in order. Real logs shrink less than 200 times.
  std::int64_t spool_bytes = 64 * gibibyte;
  std::int64_t spool_free_bytes = gibibyte;
  std::int64_t spool_expansion = 500;
};

}  // namespace skewscope
