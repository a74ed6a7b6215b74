// The real executable: stopping, and refusing to start.
#include <doctest/doctest.h>

#include <csignal>

#include "analyzer/model/text.h"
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
