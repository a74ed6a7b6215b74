#include "storage/run_library.h"

#include <doctest/doctest.h>

#include "storage/imports.h"
#include "tests/support/files.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

struct StoredRuns {
  ScratchFolder folder;
  Database database{folder.path() / "history.db"};
  RunLibrary library{database, {}, {}, std::size_t{1} << 30};

  // Through a library with an empty cache.
  Application from_disk(const std::string& id) {
    RunLibrary fresh(database, {}, {}, 0);
    return fresh.load(fresh.find(id).version)->app;
  }
};

}  // namespace

TEST_CASE_FIXTURE(StoredRuns, "a run is stored once, and only a more complete log replaces it") {
  const Application& whole = load_run("null-key");
  const Application partial = read_path(fixture("running/local-1798909433669.zstd.inprogress")).only();
  CHECK(library.store(partial) == Stored::stored);
  CHECK(from_disk(whole.id) == partial);
  CHECK(library.store(whole) == Stored::stored);
  CHECK(library.store(whole) == Stored::already_known);
  CHECK(library.store(partial) == Stored::already_known);
  CHECK(from_disk(whole.id) == whole);
  CHECK(library.load(library.find(whole.id).version)->app == whole);
}

TEST_CASE_FIXTURE(StoredRuns, "a run and what is written with it are one transaction") {
  const auto fail = [](Connection&, std::int64_t, const LoadedRun&) { throw Error(ErrorKind::storage, "full"); };
  CHECK_THROWS_WITH(library.store(load_run("null-key"), {.on_stored = fail}), "full");
  CHECK_THROWS_AS(library.find(load_run("null-key").id), Error);
}

TEST_CASE_FIXTURE(StoredRuns, "a deleted run comes back only on request, and never from the cache") {
  Application app = load_run("null-key");
  library.store(app);
  database.write([&](Connection& db) { delete_run(db, RunName::of(app)); });
  CHECK(database.read([](Connection& db) { return db.first<int>("SELECT count(*) FROM run_facts"); }) == 0);
  app.spark_version = "changed";
  CHECK(library.store(app, {.even_if_deleted = false}) == Stored::deleted);
  CHECK(library.store(app) == Stored::stored);
  CHECK(library.load(library.find(app.id).version)->app.spark_version == "changed");
}

TEST_CASE_FIXTURE(StoredRuns, "rows made under other rules are made again, and a damaged run costs only itself") {
  const Application& app = load_run("null-key");
  library.store(app);
  library.store(load_run("nightly-1"));
  std::vector<std::string> damaged;
  const auto note = [&](const RunRow& row, const Error&) { damaged.push_back(row.run.app_id); };
  CHECK(library.refresh_stale({}, note) == 0);

  database.write([](Connection& db) {
    db.run("UPDATE runs SET fingerprint = 'older', cause = NULL");
    db.run("UPDATE run_facts SET digest = x'00' WHERE run_id = 2");
  });
  CHECK(RunLibrary(database, {}, {}, 0).refresh_stale({}, note) == 1);
  CHECK(library.find(app.id).cause == Cause::hot_key);
  CHECK(damaged == std::vector{load_run("nightly-1").id});
}

TEST_CASE_FIXTURE(StoredRuns, "a log that is being written does not wait for uploads or a backlog, whatever its size") {
  database.write([](Connection& db) {
    constexpr std::int64_t large = 2 * max_small_import_bytes;
    queue_import(db, {.name = "upload", .path = "upload", .bytes = large});
    queue_import(db, {.name = "backlog", .watch = "/logs", .path = "a", .bytes = large, .modified_ms = 2});
    queue_import(db,
                 {.name = "live", .watch = "/logs", .path = "b", .bytes = large, .modified_ms = 1, .growing = true});
    const ImportChoice choice{.watches = {"/logs"}, .growing_only = true};
    CHECK(claim_import(db, choice).value().source.name == "live");
    CHECK_FALSE(claim_import(db, choice));
  });
}

TEST_CASE("the cache drops what was used longest ago, and keeps a value that alone is too large") {
  LruCache<int, int> cache(20);
  cache.put(1, std::make_shared<int>(1), 10);
  cache.put(2, std::make_shared<int>(2), 10);
  CHECK(*cache.find(1) == 1);
  cache.put(3, std::make_shared<int>(3), 10);
  CHECK_FALSE(cache.find(2));
  cache.put(3, std::make_shared<int>(4), 10);
  CHECK(*cache.find(1) + *cache.find(3) == 5);
  cache.put(5, std::make_shared<int>(5), 100);
  CHECK(*cache.find(5) == 5);
  CHECK_FALSE(cache.find(3));
}

}  // namespace skewscope::test
