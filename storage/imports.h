// The imports' tables: the queue of uploads and watched logs, and how each one ended.
#pragma once

#include "storage/runs.h"

namespace skewscope {

enum class ImportStatus : std::uint8_t { queued, running, done, failed };

constexpr std::array<std::string_view, 4> import_status_names = {"queued", "running", "done", "failed"};

// What is to be read.
struct ImportSource {
  std::string name;                  // for people
  std::optional<std::string> watch;  // the watched source's address; nothing for an upload
  std::string path;                  // a watched file or folder of rolled parts, or an upload's file name
  std::string rolled_run;
  std::string signature;
  std::int64_t bytes = 0;
  std::int64_t modified_ms = 0;
  bool backfill = false;  // old, so no alert is sent: found by its source's first scan, or uploaded as such
  bool growing = false;   // a local log that is being written. It only orders the queue, and is not read back
};

struct ImportedApplication {
  RunName run;
  std::string name;
  bool already_known = false;  // the log added nothing to the stored run
  bool deleted = false;        // the run is no longer stored
};

struct ImportRefusal {
  std::string name;
  std::string message;
};

struct ImportResult {
  std::vector<ImportedApplication> applications;
  std::vector<ImportRefusal> refusals;
  std::optional<std::string> error;  // set when it failed
  bool missed = false;               // it failed because the bytes could not be had, which may pass
};

struct Import {
  std::int64_t id = 0;
  ImportSource source;
  ImportStatus status = ImportStatus::queued;
  std::int64_t crashes = 0;
  std::int64_t misses = 0;  // in a row
  bool was_read_before = false;
  std::int64_t created_ms = 0;
  std::optional<std::int64_t> finished_ms;
  ImportResult result;
};

// Adds an import, or queues again that of the same watched log. Gives nothing while that one is running.
std::optional<std::int64_t> queue_import(Connection& db, const ImportSource& source);

constexpr std::int64_t max_small_import_bytes = std::int64_t{16} << 20;

// A log that kills the process, as by exhausting its memory, must not do so for ever.
constexpr std::int64_t max_import_crashes = 8;

// Which imports a thread takes.
struct ImportChoice {
  bool uploads = false;
  std::vector<std::string> watches;
  bool small_only = false;
  bool growing_only = false;
  // One that was interrupted more often waits, unless it has reached the maximum and only needs refusing.
  std::int64_t crashes = max_import_crashes;
};

// Marks as running the next of them: the oldest upload, or else the newest watched log.
std::optional<Import> claim_import(Connection& db, const ImportChoice& choice);
bool has_due_import(Connection& db, const ImportChoice& choice);

// If the log changes, it is not read again before not_before_ms.
void finish_import(Connection& db, std::int64_t id, const ImportResult& result, std::int64_t not_before_ms);
void requeue_import(Connection& db, std::int64_t id);

// The watched logs whose bytes could not be had, and that have rested enough: twice as long after each miss, up to six
// hours. Those last tried before all_before_ms need no rest.
std::vector<std::int64_t> missed_imports(Connection& db, std::string_view watch, std::int64_t first_rest_ms,
                                         std::int64_t all_before_ms);

// At start-up: queues again what a killed process left running.
void recover_imports(Connection& db);

std::optional<Import> find_import(Connection& db, std::int64_t id);
// The latest first, by when the log last changed or the upload arrived.
// With only_refused: those of which all or a part was refused.
Page<Import> list_imports(Connection& db, std::optional<ImportStatus> status, bool only_refused, Paging paging);

// The file names of the uploads that are queued or running.
std::vector<std::string> waiting_uploads(Connection& db);

// A watched log as the last scan saw it.
struct SeenLog {
  std::int64_t import_id = 0;
  std::string path;
  std::string rolled_run;
  std::string signature;
};

void for_each_seen_log(Connection& db, std::string_view watch, const std::function<void(const SeenLog&)>& take);
void forget_import(Connection& db, std::int64_t id);

bool was_scanned(Connection& db, std::string_view watch);
void note_scanned(Connection& db, std::string_view watch);

// Drops what is queued from sources that are no longer watched.
void keep_only_watches(Connection& db, const std::vector<std::string>& watches);

// By ImportStatus.
std::array<std::int64_t, import_status_names.size()> count_imports(Connection& db, std::string_view watch);

}  // namespace skewscope
