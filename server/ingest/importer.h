// Works through the queue of imports, on two threads. One takes only small logs, so they pass a large one.
#pragma once

#include "server/ingest/live_runs.h"
#include "server/ingest/uploads.h"
#include "server/worker.h"
#include "storage/run_library.h"

namespace skewscope {

class Importer {
 public:
  Importer(RunLibrary& library, const UploadFolder& uploads, LiveRuns& live_runs);

  // Tells it that something was queued.
  void wake();

  std::int64_t bytes_read(const Import& import) const;

 private:
  // What one thread is doing.
  struct Lane {
    std::int64_t max_bytes = 0;
    std::optional<Import> claimed;  // kept when the database fails, so that the same import is tried again
    std::atomic<std::int64_t> import_id = 0;
    std::atomic<std::int64_t> bytes_read = 0;
  };

  bool step(Lane& lane, const std::stop_token& stop);
  ImportResult read(const Import& import, const ReadOptions& options);
  void read_source(const Import& import, const ReadOptions& options, const ReadSink& sink) const;
  void finish(const Import& import, const ImportResult& result, std::int64_t took_ms);

  RunLibrary& library_;
  const UploadFolder& uploads_;
  LiveRuns& live_runs_;
  Lane any_size_{.max_bytes = INT64_MAX};
  Lane small_only_{.max_bytes = std::int64_t{16} << 20};
  Worker any_size_worker_;
  Worker small_only_worker_;
};

}  // namespace skewscope
