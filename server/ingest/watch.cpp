#include "server/ingest/watch.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/error.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

ImportSource source_of(const LogLocation& location, const std::filesystem::path& directory) {
  const std::filesystem::path& first = location.files.front().path;
  std::int64_t modified_ns = 0;
  for (const LogFile& file : location.files) modified_ns = std::max(modified_ns, file.modified_ns);
  return {.name = location.name,
          .watch = directory,
          .path = location.rolled_run.empty() ? first : first.parent_path(),
          .rolled_run = location.rolled_run,
          .signature = fmt::format("{} {} {}", location.files.size(), location.bytes(), modified_ns),
          .bytes = location.bytes(),
          .modified_ms = modified_ns / 1'000'000};
}

bool is_own_file(std::string_view path, std::string_view database) {
  if (!path.starts_with(database)) return false;
  const std::string_view rest = path.substr(database.size());
  return rest.empty() || rest == "-wal" || rest == "-shm" || rest.starts_with("-uploads/");
}

}  // namespace

std::vector<std::string> checked_directories(const std::vector<std::filesystem::path>& directories) {
  std::vector<std::string> checked;
  for (const std::filesystem::path& directory : directories) {
    std::error_code error;
    const std::filesystem::directory_iterator listing(directory, error);
    if (error) throw Error(ErrorKind::usage, fmt::format("cannot watch {}: {}", directory.string(), error.message()));
    std::string path = std::filesystem::canonical(directory);
    if (std::ranges::count(checked, path) == 0) checked.push_back(std::move(path));
  }
  return checked;
}

Watch::Watch(Database& database, std::filesystem::path directory, std::chrono::milliseconds interval,
             WatchListeners listeners)
    : database_(database),
      directory_(std::move(directory)),
      listeners_(std::move(listeners)),
      worker_("watching " + valid_utf8(directory_.native()), interval, [this](const std::stop_token&) {
        scan();
        return false;
      }) {}

WatchState Watch::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

void Watch::scan() {
  const auto record = [&](std::optional<std::string> error) {
    const std::scoped_lock lock(mutex_);
    state_ = {now_ms(), std::move(error)};
  };
  const std::int64_t began_ms = now_ms();
  try {
    queue_changes(sources_now());
    record(std::nullopt);
  } catch (const std::exception& error) {
    seen_.reset();
    record(valid_utf8(sentence_of(error)));
    throw;
  }
  listeners_.on_scanned(began_ms);
}

std::vector<ImportSource> Watch::sources_now() const {
  const std::string database = std::filesystem::weakly_canonical(database_.path());
  std::vector<ImportSource> sources;
  for (const LogLocation& location : find_logs(directory_)) {
    if (!is_own_file(location.files.front().path.native(), database))
      sources.push_back(source_of(location, directory_));
  }
  return sources;
}

void Watch::queue_changes(std::vector<ImportSource> sources) {
  const std::string& watch = directory_.native();
  const bool is_first_scan = !seen_ && !database_.read([&](Connection& db) { return was_scanned(db, watch); });
  SeenLogs vanished = seen_ ? std::move(*seen_) : database_.read([&](Connection& db) { return seen_logs(db, watch); });
  SeenLogs& seen = seen_.emplace();
  std::erase_if(sources, [&](const ImportSource& source) {
    const auto kept = seen.insert(vanished.extract({source.path, source.rolled_run}));
    return kept.inserted && kept.position->second.signature == source.signature;
  });
  if (sources.empty() && vanished.empty() && !is_first_scan) return;

  // The oldest get the lowest ids, so the list of imports starts with the newest.
  std::ranges::sort(sources, {}, &ImportSource::modified_ms);
  database_.write(
      [&](Connection& db) {
        note_scanned(db, watch);
        for (const auto& [place, log] : vanished) forget_import(db, log.import_id);
        for (ImportSource& source : sources) {
          source.backfill = is_first_scan && source.modified_ms <= started_ms_;
          // A log that is being read right now is left for the next scan.
          if (const auto id = queue_import(db, source))
            seen[{source.path, source.rolled_run}] = {*id, source.signature};
        }
      },
      Commit::unsynced);
  listeners_.on_queued();
}

}  // namespace skewscope
