// The real executable: stopping, being killed, and refusing to start.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>
#include <random>
#include <thread>

#include "analyzer/model/text.h"
#include "storage/imports.h"
#include "tests/server/support/changed_logs.h"
#include "tests/server/support/process.h"
#include "tests/support/logs.h"

namespace skewscope::test {

TEST_CASE("SIGTERM and SIGINT stop the service cleanly, and a restart loses nothing") {
  const ScratchFolder folder;
  const auto db = folder.path() / "history.db";
  std::int64_t accepted = 0;
  {
    ServeProcess service(db);
    service.upload_run("null-key");
    const Socket idle = Socket::connect_to(service.port());
    accepted = service.start_upload(text_of_run("salted"));
    CHECK(service.stop(SIGTERM) == 0);
    CHECK_FALSE(std::filesystem::exists(folder.path() / "history.db-wal"));
  }
  ServeProcess service(db);
  CHECK(service.await_import(accepted)["status"].text() == "done");
  for (const char* run : {"null-key", "salted"})
    CHECK(service.get("applications/" + load_run(run).id + "/report").body == report_json(load_run(run)));
  CHECK(service.stop(SIGINT) == 0);
}

TEST_CASE("kill -9 at any moment loses no accepted upload, and leaves no half of a run") {
  const ScratchFolder folder;
  const auto db = folder.path() / "history.db";
  std::mt19937 random(7);
  std::map<std::string, std::int64_t> accepted;
  for (int round = 0; round < 12; ++round) {
    ServeProcess service(db);
    // Were the same import interrupted in round after round, the service would rightly give it up.
    for (const auto& [id, import] : accepted) service.await_import(import);
    const Socket unfinished = Socket::connect_to(service.port());
    unfinished.send("POST /api/v1/imports HTTP/1.1\r\nContent-Length: 100\r\n\r\nhalf");
    for (const char* copy : {"a", "b"}) {
      const std::string id = fmt::format("run-{}{}", round, copy);
      accepted[id] = service.start_upload(rerun_of("nightly-1", id));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 12'000));
    CHECK(service.stop(SIGKILL) == -SIGKILL);
  }
  ServeProcess service(db);
  for (const auto& [id, import] : accepted) {
    CHECK(service.await_import(import)["status"].text() == "done");
    CHECK(service.json("applications/" + id + "/report")["stages"].size() == load_run("nightly-1").stages.size());
  }
  CHECK(service.json("runs")["total"].number() == std::ssize(accepted));
  CHECK(service.stop(SIGTERM) == 0);
  CHECK(std::filesystem::is_empty(folder.path() / "history.db-uploads"));
  CHECK(Connection(db, Connection::Mode::existing).first<std::string>("PRAGMA integrity_check") == "ok");
}

TEST_CASE("a log that the service keeps dying on is given up") {
  const ScratchFolder folder;
  const auto db = folder.path() / "history.db";
  folder.write("history.db-uploads/upload-1", text_of_run("nightly-1"));
  Database(db).write([](Connection& connection) {
    queue_import(connection, {.name = "huge.zstd", .path = "upload-1"});
    for (int crash = 0; crash < 5; ++crash) {
      claim_import(connection, INT64_MAX);
      recover_imports(connection);
    }
  });
  CHECK(ServeProcess(db).await_import(1)["error"].text().starts_with("huge.zstd was being read 5 times"));
}

TEST_CASE("when files cannot grow, uploads are refused with the cause, until they can") {
  const ScratchFolder folder;
  const ServeProcess service(folder.path() / "history.db");
  const auto limit_files_to = [&](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    REQUIRE(::prlimit(service.pid(), RLIMIT_FSIZE, &limit, nullptr) == 0);
  };
  limit_files_to(4096);
  const Message file_failed = service.request("POST", "imports", read_file(path_of_run("nightly-1")));
  CHECK(file_failed.status == 503);
  CHECK(contains(file_failed.body, "cannot keep uploads"));
  const Message database_failed = service.request("POST", "imports", "small");
  CHECK(database_failed.status == 503);
  CHECK(contains(database_failed.body, "database "));
  CHECK(service.json("imports")["total"].number() == 0);

  limit_files_to(RLIM_INFINITY);
  CHECK(service.get(service.upload_run("nightly-1") + "/report").status == 200);
}

TEST_CASE("serve refuses to start with status 2 and the reason") {
  const ScratchFolder folder;
  const std::string db = folder.path() / "history.db";
  const auto check_refused = [](std::vector<std::string> arguments, const char* reason) {
    arguments.insert(arguments.begin(), "serve");
    const Finished finished = run_executable(arguments);
    CAPTURE(finished.output);
    CHECK(finished.status == 2);
    CHECK(contains(finished.output, reason));
  };
  check_refused({"--db", db, "--port", "0", "--host", "0.0.0.0"}, "without tokens");
  check_refused({"--db", db, "--port", "0", "--watch", folder.path() / "missing"}, "missing: No such file");
  check_refused({"--db", db, "--port", "70000"}, "--port");
  CHECK(std::filesystem::is_empty(folder.path()));
  check_refused({"--db", folder.path() / "missing/history.db", "--port", "0"}, "unable to open");

  const ServeProcess first(db);
  check_refused({"--db", db, "--port", "0"}, "another Skewscope is serving");
  check_refused({"--db", db + "2", "--port", std::to_string(first.port())}, "Address already in use");
  CHECK(first.get("version").status == 200);
}

}  // namespace skewscope::test
