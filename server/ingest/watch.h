// One watched directory. It is polled, because network mounts send no file events, and it is only ever read.
#pragma once

#include "analyzer/eventlog/find_logs.h"
#include "server/worker.h"
#include "storage/imports.h"

namespace skewscope {

struct WatchState {
  std::optional<std::int64_t> last_scan_ms;
  std::optional<std::string> error;  // why the last scan failed
};

struct WatchListeners {
  std::function<void()> on_queued;
  std::function<void(std::int64_t began_ms)> on_scanned;
};

class Watch {
 public:
  // The directory is an absolute path. The database and its folder of uploads are skipped if they lie inside it.
  Watch(Database& database, std::filesystem::path directory, std::chrono::milliseconds interval,
        WatchListeners listeners);

  const std::filesystem::path& directory() const { return directory_; }
  WatchState state() const;

 private:
  void scan();
  std::vector<ImportSource> sources_now() const;
  void queue_changes(std::vector<ImportSource> sources);

  Database& database_;
  std::filesystem::path directory_;
  WatchListeners listeners_;
  std::int64_t started_ms_ = now_ms();
  std::optional<SeenLogs> seen_;  // the database's, kept so that a scan without news need not read it
  mutable std::mutex mutex_;
  WatchState state_;
  Worker worker_;
};

// Absolute, each once. Throws when one is not a directory that can be listed.
std::vector<std::string> checked_directories(const std::vector<std::filesystem::path>& directories);

}  // namespace skewscope
