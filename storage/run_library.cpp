#include "storage/run_library.h"

#include <fmt/core.h>

#include "analyzer/eventlog/build/redact_again.h"
#include "storage/dashboards.h"
#include "storage/digest/digest.h"
#include "storage/pipelines.h"
#include "storage/run_index.h"
#include "storage/stored_secrets.h"

namespace skewscope {
namespace {

std::shared_ptr<const LoadedRun> with_analysis(Application app, const Thresholds& thresholds) {
  auto run = std::make_shared<LoadedRun>(LoadedRun{.app = std::move(app), .analysis = {}});
  run->analysis = analyze(run->app, thresholds);
  return run;
}

}  // namespace

// These take a pass over the run's tasks, so they are made before the transaction.
struct RunLibrary::Derived {
  explicit Derived(const LoadedRun& run)
      : outline(encode_outline(outline_of(run.app, run.analysis))), rows(dashboard_rows_of(run.app, run.analysis)) {}

  std::string outline;
  DashboardRows rows;
};

RunLibrary::RunLibrary(Database& database, Thresholds thresholds, PipelineNaming naming, std::size_t cache_bytes,
                       const std::function<void(std::size_t runs)>& before_redacting)
    : database_(database),
      thresholds_(std::move(thresholds)),
      naming_(std::move(naming)),
      fingerprint_(fmt::format("{};{}", thresholds_.fingerprint(), naming_.fingerprint())),
      cache_(cache_bytes) {
  if (database_.read(is_redaction_current)) return;
  const std::vector<std::int64_t> run_ids = database_.read(all_run_ids);
  if (before_redacting && !run_ids.empty()) before_redacting(run_ids.size());
  StoredTextRedaction texts;
  for (const std::int64_t run_id : run_ids) redact_stored_run(run_id, texts);
  finish_redaction(database_);
}

// One transaction for each run, so that a start that is interrupted loses no work.
void RunLibrary::redact_stored_run(std::int64_t run_id, StoredTextRedaction& texts) {
  const std::string stored = database_.read([&](Connection& db) { return load_digest(db, run_id); });
  DecodedDigest decoded;
  try {
    decoded = decode_digest(stored);
  } catch (const Error&) {
    // A damaged run must not keep the service from starting. Refreshing it reports the damage.
    return database_.write([&](Connection& db) { redact_unreadable_run(db, run_id); }, Commit::unsynced);
  }
  Redactor redactor;
  if (!decoded.needs_redaction || !redact_again(decoded.app, redactor)) return;

  const Digest digest = encode_digest(decoded.app);
  const auto run = with_analysis(std::move(decoded.app), thresholds_);
  const Derived derived(*run);
  database_.write(
      [&](Connection& db) {
        const RunRow before = *find_run(db, run_id);
        replace_text_of_run(db, run_id, run->app, digest.bytes);
        save_derived(db, run_id, *run, derived);
        texts.follow_run(db, before, *find_run(db, run_id), redactor);
      },
      Commit::unsynced);
}

Stored RunLibrary::store(Application app, const StoreOptions& options) {
  const auto decide = [&](Connection& db, const Application& candidate) {
    if (!options.even_if_deleted && was_deleted(db, RunName::of(candidate))) return Stored::deleted;
    return improves_on_stored(db, candidate) ? Stored::stored : Stored::already_known;
  };
  // The costly work is done outside the transaction, which then has to decide again.
  Stored outcome = database_.read([&](Connection& db) { return decide(db, app); });
  if (outcome != Stored::stored) return outcome;
  const Digest digest = encode_digest(app);
  const auto run = with_analysis(std::move(app), thresholds_);
  const Derived derived(*run);

  RunVersion version;
  database_.write(
      [&](Connection& db) {
        outcome = decide(db, run->app);
        if (outcome != Stored::stored) return;
        version = save_facts(db, run->app, digest.bytes);
        save_derived(db, version.run_id, *run, derived);
        if (options.on_stored) options.on_stored(db, version.run_id, *run);
      },
      options.commit);
  if (outcome == Stored::stored && options.keep_loaded) cache(version, run, digest.loaded_bytes);
  return outcome;
}

std::shared_ptr<const LoadedRun> RunLibrary::cached(RunVersion version) {
  const auto found = cache_.find(version.run_id);
  return found && found->revision >= version.revision ? found->run : nullptr;
}

void RunLibrary::cache(RunVersion version, std::shared_ptr<const LoadedRun> run, std::size_t bytes) {
  cache_.put(version.run_id, std::make_shared<CachedRun>(CachedRun{version.revision, std::move(run)}), bytes);
}

void RunLibrary::save_derived(Connection& db, std::int64_t run_id, const LoadedRun& run, const Derived& derived) const {
  unindex_run(db, run_id);
  save_outline(db, run_id, naming_.pipeline_of(run.app), derived.outline);
  save_analysis(db, run_id, run.analysis, fingerprint_);
  save_dashboard_rows(db, run_id, derived.rows);
  index_run(db, run_id);
}

RunRow RunLibrary::find(std::string_view app_id, std::optional<std::string_view> attempt_id) {
  auto row = database_.read([&](Connection& db) { return find_run(db, app_id, attempt_id); });
  if (row) return std::move(*row);
  throw Error(ErrorKind::not_found, attempt_id ? fmt::format("no attempt {} of application {}", *attempt_id, app_id)
                                               : fmt::format("no application {}", app_id));
}

std::shared_ptr<const LoadedRun> RunLibrary::load(RunVersion version) {
  if (auto run = cached(version)) return run;
  const std::scoped_lock lock(loading_[static_cast<std::size_t>(version.run_id) % loading_.size()]);
  if (auto run = cached(version)) return run;
  DecodedDigest decoded =
      decode_digest(database_.read([&](Connection& db) { return load_digest(db, version.run_id); }));
  auto run = with_analysis(std::move(decoded.app), thresholds_);
  cache(version, run, decoded.loaded_bytes);
  return run;
}

std::int64_t RunLibrary::refresh_stale(const std::stop_token& stop,
                                       const std::function<void(const RunRow&, const Error&)>& on_error) {
  std::int64_t refreshed = 0;
  for (const std::int64_t run_id : database_.read([&](Connection& db) { return stale_run_ids(db, fingerprint_); })) {
    if (stop.stop_requested()) break;
    const auto row = database_.read([&](Connection& db) { return find_run(db, run_id); });
    if (!row) continue;
    try {
      const auto run = load(row->version);
      const Derived derived(*run);
      database_.write(
          [&](Connection& db) {
            const auto current = find_run(db, run_id);
            if (current && current->version == row->version) save_derived(db, run_id, *run, derived);
          },
          Commit::unsynced);
      ++refreshed;
    } catch (const Error& error) {
      on_error(*row, error);
    }
  }
  return refreshed;
}

}  // namespace skewscope
