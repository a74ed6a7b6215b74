#include "storage/retention.h"

#include <doctest/doctest.h>

#include "storage/incidents.h"
#include "storage/live_runs.h"
#include "storage/outbox.h"
#include "storage/run_library.h"
#include "tests/support/files.h"
#include "tests/support/logs.h"

namespace skewscope::test {

TEST_CASE("retention deletes the oldest runs, by age or size, and none that is going on") {
  constexpr std::int64_t day_ms = 86'400'000;
  const ScratchFolder folder;
  Database database(folder.path() / "history.db");
  RunLibrary library(database, {}, {}, 0);
  Application app = load_run("null-key");
  const std::int64_t today_ms = now_ms();
  for (const int age_days : {1, 30, 9, 20, 40}) {
    app.id = std::to_string(age_days);
    app.end_ms = app.start_ms = today_ms - (age_days * day_ms);
    library.store(app);
  }
  const std::int64_t running = library.find("40").version.run_id;
  database.write([&](Connection& db) { mark_live(db, running, {.source = {.watch = "/logs"}}, 0); });
  const auto kept = [&] {
    std::string ids;
    for (const RunRow& row : database.read([](Connection& db) { return list_runs(db, {}, {}).items; }))
      ids += row.run.app_id + " ";
    return ids;
  };
  const auto file_bytes = [&] {
    return database.read([](Connection& db) {
      return *db.first<std::int64_t>("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
    });
  };

  CHECK(apply_retention(database, {}) == 0);
  CHECK(apply_retention(database, {.max_age_ms = 10 * day_ms}) == 2);
  CHECK(kept() == "1 9 40 ");
  const std::int64_t bytes_before = file_bytes();
  CHECK(apply_retention(database, {.max_bytes = bytes_before - 1}) == 1);
  CHECK(kept() == "1 40 ");
  CHECK(file_bytes() < bytes_before);
  app.id = "30";
  app.end_ms = app.start_ms = today_ms - (30 * day_ms);
  CHECK(library.store(app, {.even_if_deleted = false}) == Stored::deleted);
}

TEST_CASE("no run is deleted to make room for the incidents of deleted runs, or for their last messages") {
  const ScratchFolder folder;
  Database database(folder.path() / "history.db");
  RunLibrary library(database, {}, {}, 0);
  library.store(load_run("nightly-1"));
  library.store(load_run("nightly-2"));
  const std::string text(10'000, 'x');
  const RunName old = RunName::of(load_run("nightly-1"));
  database.write([&](Connection& db) {
    for (int number = 0; number < 1000; ++number) {
      Incident incident{
          .step_key = std::to_string(number), .state = {.firing = true}, .finding_json = text, .run = old};
      save_incident(db, incident);
    }
  });
  const auto close_incidents = [&](Connection& db, const RunRow& row) {
    for (Incident& incident : incidents_of_run(db, row.run)) {
      incident.state.firing = false;
      save_incident(db, incident);
      add_delivery(db, {.incident_id = incident.id, .event = AlertEvent::closed, .body = text});
    }
  };
  CHECK(apply_retention(database, {.max_bytes = 5'000'000}, close_incidents) == 1);
  CHECK(library.find(load_run("nightly-2").id).name == load_run("nightly-2").name);
  CHECK(database.read([](Connection& db) { return list_incidents(db, {}, {}, {}).total; }) == 0);
  CHECK(database.read([](Connection& db) { return list_deliveries(db, {}, {}).total; }) == 1000);
}

}  // namespace skewscope::test
