// Fixtures, scratch folders and whole files, for every test.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace skewscope::test {

std::filesystem::path source_dir();
std::filesystem::path executable();

// A path under fixtures/, such as fixture("labelled/null-key.zstd").
std::filesystem::path fixture(std::string_view name);

std::string read_file(const std::filesystem::path& path);

// Removed, with all in it, at the end of its scope.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

  // Makes the folders on the way, and gives the file's path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

}  // namespace skewscope::test
