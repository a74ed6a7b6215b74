// The imports' tables: the queue of uploads and watched logs, and how each one ended.
#pragma once

#include "storage/runs.h"

namespace skewscope {

enum class ImportStatus : std::uint8_t { queued, running, done, failed };

constexpr std::array<std::string_view, 4> import_status_names = {"queued", "running", "done", "failed"};

// What is to be read.
struct ImportSource {
  std::string name;                  // for people
  std::optional<std::string> watch;  // the watched directory; nothing for an upload
  std::string path;                  // a watched file or folder of rolled parts, or an upload's file name
  std::string rolled_run;
  std::string signature;
  std::int64_t bytes = 0;
  std::int64_t modified_ms = 0;
  bool backfill = false;  // old, so no alert is sent: found by its directory's first scan, or uploaded as such
};

struct ImportedApplication {
  RunName run;
  std::string name;
  bool already_known = false;  // the log added nothing to the stored run
};

struct ImportRefusal {
  std::string name;
  std::string message;
};

struct ImportResult {
  std::vector<ImportedApplication> applications;
  std::vector<ImportRefusal> refusals;
  std::optional<std::string> error;  // set when it failed
};

struct Import {
  std::int64_t id = 0;
  ImportSource source;
  ImportStatus status = ImportStatus::queued;
  std::int64_t crashes = 0;
  bool was_read_before = false;
  std::int64_t created_ms = 0;
  std::optional<std::int64_t> finished_ms;
  ImportResult result;
};

// Adds an import, or queues again that of the same watched log. Gives nothing while that one is running.
std::optional<std::int64_t> queue_import(Connection& db, const ImportSource& source);

// Marks as running the next import of at most max_bytes: the oldest upload, or else the newest watched log.
std::optional<Import> claim_import(Connection& db, std::int64_t max_bytes);
bool has_due_import(Connection& db, std::int64_t max_bytes);

// If the log changes, it is not read again before not_before_ms.
void finish_import(Connection& db, std::int64_t id, const ImportResult& result, std::int64_t not_before_ms);
void requeue_import(Connection& db, std::int64_t id);

// At start-up: queues again what a killed process left running.
void recover_imports(Connection& db);

std::optional<Import> find_import(Connection& db, std::int64_t id);
Page<Import> list_imports(Connection& db, std::optional<ImportStatus> status, Paging paging);

// The file names of the uploads that are queued or running.
std::vector<std::string> waiting_uploads(Connection& db);

// A watched log as the last scan saw it, by path and rolled run.
struct SeenLog {
  std::int64_t import_id = 0;
  std::string signature;
};
using SeenLogs = std::map<std::pair<std::string, std::string>, SeenLog>;

SeenLogs seen_logs(Connection& db, std::string_view watch);
void forget_import(Connection& db, std::int64_t id);

bool was_scanned(Connection& db, std::string_view watch);
void note_scanned(Connection& db, std::string_view watch);

// Drops what is queued from directories that are no longer watched.
void keep_only_watches(Connection& db, const std::vector<std::string>& watches);

// By ImportStatus.
std::array<std::int64_t, import_status_names.size()> count_imports(Connection& db, std::string_view watch);

}  // namespace skewscope
