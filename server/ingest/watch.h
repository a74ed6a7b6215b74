// One watched source. It is polled, because network mounts and buckets send no file events, and it is only ever read.
#pragma once

#include <unordered_map>

#include "server/worker.h"
#include "sources/source.h"
#include "storage/imports.h"

namespace skewscope {

struct WatchState {
  std::optional<std::int64_t> last_scan_ms;
  std::int64_t scan_took_ms = 0;
  std::optional<std::string> error;  // why the last scan failed
};

struct WatchListeners {
  std::function<void()> on_queued;
  std::function<void(std::int64_t began_ms)> on_scanned;
};

class Watch {
 public:
  // The database and its folder of uploads are skipped if they lie inside the source.
  Watch(Database& database, const Source& source, std::chrono::milliseconds interval, WatchListeners listeners);

  const std::string& address() const { return source_.address(); }
  WatchState state() const;

 private:
  // What the database knows of a log, kept here so that a scan without news need not read it.
  struct Seen {
    std::int64_t import_id = 0;
    std::size_t signature_hash = 0;
    std::int64_t listed_ms = 0;  // when the last scan that found it began
  };

  void scan(const std::stop_token& stop);
  void recall(std::int64_t began_ms);
  std::vector<ImportSource> list_changes(std::int64_t began_ms, const std::stop_token& stop);
  bool is_backfill(const ImportSource& log) const;
  void queue(std::vector<ImportSource> changes, std::int64_t began_ms, const std::stop_token& stop);
  void forget_vanished(std::int64_t began_ms, const std::stop_token& stop);
  void retry_missed();

  Database& database_;
  const Source& source_;
  std::chrono::milliseconds interval_;
  WatchListeners listeners_;
  std::int64_t started_ms_ = now_ms();
  std::chrono::steady_clock::time_point rest_until_;
  std::optional<bool> was_scanned_;  // by any run of the service; unknown until the database has been asked
  std::unordered_map<std::string, Seen> seen_;
  mutable std::mutex mutex_;
  WatchState state_;
  Worker worker_;
};

}  // namespace skewscope
