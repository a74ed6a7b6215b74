#include "analyzer/eventlog/find_logs.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

#include "analyzer/error.h"
#include "analyzer/eventlog/rolled_parts.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

namespace fs = std::filesystem;

LogFile describe_file(const fs::path& path, const struct stat& status) {
  constexpr std::int64_t ns_per_second = 1'000'000'000;
  return {path, status.st_size, (status.st_mtim.tv_sec * ns_per_second) + status.st_mtim.tv_nsec};
}

LogLocation single_file(LogFile file, bool found_in_folder) {
  return {.name = valid_utf8(file.path.native()), .files = {std::move(file)}, .found_in_folder = found_in_folder};
}

class FolderSearch {
 public:
  std::vector<LogLocation> run(const fs::path& root, const struct stat& status) && {
    enter(root, status);
    while (!pending_.empty()) {
      const fs::path folder = std::move(pending_.back());
      pending_.pop_back();
      if (const std::error_code error = list(folder)) {
        if (folder == root) throw Error(ErrorKind::unreadable, "cannot be listed: " + error.message());
        found_.push_back(single_file({.path = folder}, true));
      }
    }
    std::ranges::sort(found_, {},
                      [](const LogLocation& location) { return std::tie(location.name, location.rolled_run); });
    return std::move(found_);
  }

 private:
  // Links are followed, and each folder is entered once, so a loop of links ends.
  void enter(const fs::path& folder, const struct stat& status) {
    if (entered_.emplace(status.st_dev, status.st_ino).second) pending_.push_back(folder);
  }

  std::error_code list(const fs::path& folder) {
    std::vector<LogFile> part_files;
    std::map<std::string, std::vector<PartCandidate>> runs;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      const std::string name = entry->path().filename();
      struct stat status{};
      // A file can vanish between the listing and this, when Spark renames it.
      if (is_litter(name) || ::stat(entry->path().c_str(), &status) != 0) continue;
      if (S_ISDIR(status.st_mode)) enter(entry->path(), status);
      if (!S_ISREG(status.st_mode)) continue;
      if (const auto part = parse_part_name(name)) {
        runs[part->run].push_back({*part, status.st_size, part_files.size()});
        part_files.push_back(describe_file(entry->path(), status));
      } else {
        found_.push_back(single_file(describe_file(entry->path(), status), true));
      }
    }
    for (auto& [run, parts] : runs) {
      LogLocation& location = found_.emplace_back();
      location = {.name = valid_utf8(folder.native()),
                  .files = {},
                  .rolled_run = run,
                  .damage = put_in_order(parts),
                  .found_in_folder = true};
      for (const PartCandidate& part : parts) location.files.push_back(part_files[part.position]);
    }
    return error;
  }

  std::vector<fs::path> pending_;
  std::set<std::pair<dev_t, ino_t>> entered_;
  std::vector<LogLocation> found_;
};

}  // namespace

std::int64_t LogLocation::bytes() const {
  std::int64_t total = 0;
  for (const LogFile& file : files) total += file.bytes;
  return total;
}

std::vector<LogLocation> find_logs(const fs::path& path) {
  if (path == "-") return {{.name = "standard input", .files = {{.path = path}}}};
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    throw Error(errno == ENOENT ? ErrorKind::not_found : ErrorKind::unreadable,
                "cannot be opened: " + std::generic_category().message(errno));
  }
  if (S_ISDIR(status.st_mode)) return FolderSearch().run(path, status);
  return {single_file(describe_file(path, status), false)};
}

}  // namespace skewscope
