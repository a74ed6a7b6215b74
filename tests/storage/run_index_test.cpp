// The index and the sums must give what reading every run gives.
#include "storage/run_index.h"

#include <doctest/doctest.h>

#include <random>

#include "storage/run_library.h"
#include "tests/support/files.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

constexpr std::int64_t test_day_ms = 86'400'000;

struct IndexedRuns {
  ScratchFolder folder;
  Database database{folder.path() / "history.db"};
  RunLibrary library{database, {}, {}, 0};

  Page<RunRow> runs(const RunFilter& filter, Paging paging = {.limit = 1000}) {
    return database.read([&](Connection& db) { return list_runs(db, filter, paging); });
  }
  std::int64_t matches(const std::string& text) { return runs({.text = text}).total; }
};

using Sums = std::map<std::pair<std::string, std::int64_t>, std::array<std::int64_t, 4>>;

Sums added_up(const std::vector<RunRow>& runs, Grouping grouping) {
  Sums all;
  if (grouping == Grouping::none) all[{}];
  for (const RunRow& run : runs) {
    Sums::key_type group;
    if (grouping == Grouping::user) group.first = run.user;
    if (grouping == Grouping::pipeline) group.first = run.pipeline;
    if (grouping == Grouping::day) group.second = run.start_ms / test_day_ms * test_day_ms;
    auto& sums = all[group];
    sums = {sums[0] + 1, sums[1] + (run.outcome == RunOutcome::failed ? 1 : 0), sums[2] + run.end_ms - run.start_ms,
            sums[3] + run.costs.skew_core_ms};
  }
  return all;
}

}  // namespace

TEST_CASE_FIXTURE(IndexedRuns, "a search takes its text literally, and follows renamed and deleted runs") {
  Application app = load_run("null-key");
  app.name = R"(Orders "Été" OR x*)";
  library.store(app);
  for (const std::string text : {"oRDERS", R"("Été" or)", "x*", "É", "R", "Été", "waited", "ROOT"})
    CHECK_MESSAGE(matches(text) == 1, text);
  for (const std::string text : {"été", "orders OR root", "name:orders", R"(""")", "ord*", "o%s", "\xff\xff\xff\xff"})
    CHECK_MESSAGE(matches(text) == 0, text);
  CHECK(matches(std::string("orders\0\"", 8)) == 1);

  app.name = "invoices";
  app.settings.clear();  // or it would be another driver's run
  ++app.event_count;
  library.store(app);
  CHECK(matches("orders") == 0);
  CHECK(matches("voice") == 1);
  database.write([&](Connection& db) { delete_run(db, RunName::of(app)); });
  CHECK(matches("voice") == 0);
  CHECK(database.read([](Connection& db) { return db.first<int>("SELECT count(*) FROM run_sums"); }) == 0);
}

TEST_CASE_FIXTURE(IndexedRuns, "a search with thousands of matches is counted, sorted and filtered") {
  database.write([](Connection& db) {
    for (int number = 1; number <= 6000; ++number) {
      db.run(
          "INSERT INTO runs (app_id, attempt_id, name, user, spark_version, completed, event_count, start_ms, end_ms,"
          " stored_ms, fingerprint) VALUES (?1, '', iif(?1 % 10, 'orders', 'other'), ?1 % 2, '', 1, 1, ?1, ?1, 0, 'x')",
          number);
      index_run(db, db.last_inserted_id());
    }
  });
  const Page<RunRow> page = runs({.text = "ORDERS"}, {.offset = 1, .limit = 2});
  CHECK(page.total == 5400);
  CHECK(page.items.at(0).start_ms == 5998);
  CHECK(runs({.scope = {.user = "0"}, .text = "orders"}).total == 2400);
  CHECK(runs({.scope = {.user = "1"}, .text = "other"}).total == 0);
}

TEST_CASE_FIXTURE(IndexedRuns, "the totals of any range and group equal its runs added up") {
  std::mt19937_64 random(7);
  const auto below = [&](std::int64_t end) { return std::uniform_int_distribution<std::int64_t>(0, end - 1)(random); };
  const std::int64_t first_day_ms = load_run("null-key").start_ms / test_day_ms * test_day_ms;
  const auto some_time = [&] { return first_day_ms - (below(140) * test_day_ms / 2) + below(3) - 1; };
  for (int round = 0; round < 80; ++round) {
    Application app = load_run(std::array{"null-key", "even-join", "hot-key-out-of-memory"}.at(random() % 3));
    app.id = std::to_string(below(50));
    app.user = std::to_string(below(3));
    app.event_count += std::int64_t{round} * 100'000;
    app.start_ms = some_time();
    library.store(app, {.commit = Commit::unsynced});
    if (below(8) == 0) database.write([&](Connection& db) { delete_run(db, RunName::of(app)); }, Commit::unsynced);
  }

  for (int round = 0; round < 300; ++round) {
    Scope scope;
    if (below(4) > 0) scope.from_ms = some_time();
    if (below(4) > 0) scope.to_ms = some_time();
    if (below(4) == 0) scope.user = "1";
    if (below(4) == 0) scope.min_severity = Severity::info;
    if (below(8) == 0) scope.pipeline = "null-key";
    const auto grouping = static_cast<Grouping>(below(4));
    const Sums expected = added_up(runs({.scope = scope}).items, grouping);
    Sums found;
    const auto page =
        database.read([&](Connection& db) { return list_fleet_totals(db, scope, grouping, {.limit = 1000}); });
    for (const FleetTotals& totals : page.items) {
      found[{totals.name, totals.day_ms}] = {totals.runs, totals.failed_runs, std::llround(totals.duration_ms),
                                             std::llround(totals.skew_core_ms)};
    }
    CHECK_MESSAGE((found == expected), "round ", round);
  }
}

}  // namespace skewscope::test
