// Finds the logs under a path, without opening them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "analyzer/model/damage.h"

namespace skewscope {

struct LogFile {
  std::filesystem::path path;
  std::int64_t bytes = 0;
  std::int64_t modified_ns = 0;  // since the epoch
};

// One file, which may turn out to be an archive or no log at all, or the rolled parts of one run.
struct LogLocation {
  std::string name;              // for people: the file, or the folder of the parts
  std::vector<LogFile> files;    // in reading order
  std::string rolled_run;        // what the parts' names call their run; empty for a file on its own
  std::vector<Damage> damage;    // what the parts' names show: gaps, doubles and compaction
  bool found_in_folder = false;  // nobody named it, so it may be a stray

  std::int64_t bytes() const;
};

// A path is a file, "-" for standard input, or a folder, which is searched to any depth. The result is sorted
// by name. Throws when the path itself cannot be read; a subfolder that cannot be is returned as a location,
// whose reading then fails with the cause.
std::vector<LogLocation> find_logs(const std::filesystem::path& path);

}  // namespace skewscope
