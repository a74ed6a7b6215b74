// Packs bytes as users and their tools do.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace skewscope::test {

using Members = std::vector<std::pair<std::string, std::string>>;

std::string zip_of(const Members& members, const std::string& options = "zip:compression=deflate");
std::string tar_of(const Members& members);

std::string gzip_of(const std::string& bytes);
std::string zstd_of(const std::string& bytes);
// By libarchive's name for it: "xz", "bzip2", or "lz4" for the frames of the lz4 tool.
std::string filtered_by(const char* filter, const std::string& bytes);

// The files of a folder, sorted by name, as members under the prefix.
Members members_of(const std::filesystem::path& folder, const std::string& prefix);

}  // namespace skewscope::test
