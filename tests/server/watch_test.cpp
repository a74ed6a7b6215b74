#include <doctest/doctest.h>

#include <set>

#include "analyzer/model/text.h"
#include "tests/server/support/process.h"
#include "tests/server/support/test_service.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

namespace fs = std::filesystem;

std::set<std::pair<fs::path, fs::file_time_type>> listing_of(const fs::path& folder) {
  std::set<std::pair<fs::path, fs::file_time_type>> listing = {{folder, fs::last_write_time(folder)}};
  for (const auto& entry : fs::recursive_directory_iterator(folder))
    listing.emplace(entry.path(), entry.last_write_time());
  return listing;
}

}  // namespace

TEST_CASE("every form of a log is imported from a watched directory, which is left as it was") {
  const Application& fresh = load_run("null-key");
  for (const auto& entry : fs::directory_iterator(fixture("formats"))) {
    CAPTURE(entry.path());
    const ScratchFolder folder;
    fs::create_directories(folder.path() / "team/december");
    fs::copy(entry.path(), folder.path() / "team/december" / entry.path().filename());
    const auto before = listing_of(folder.path());
    const TestService service(watching(folder.path()));
    CHECK(service.await_watch(1)["logs"].number() == 1);
    CHECK(service.get("applications/" + fresh.id + "/report").body == report_json(fresh));
    CHECK(listing_of(folder.path()) == before);
  }
}

TEST_CASE("a watched directory gives what arrives, grows and is renamed") {
  const ScratchFolder folder;
  const TestService service(watching(folder.path()));
  service.await_watch(0);
  const std::string report = "applications/local-1798909433669/report";

  put_file(folder, "run.zstd.inprogress", "");
  CHECK(service.await_watch(1)["refused"].number() == 1);
  put_file(folder, "run.zstd.inprogress", read_file(fixture("running/local-1798909433669.zstd.inprogress")));
  wait_until("the running log", [&] { return service.get(report).status == 200; });
  CHECK_FALSE(service.json(report)["completed"].flag());

  put_file(folder, "run.zstd.inprogress", read_file(path_of_run("null-key")));
  fs::rename(folder.path() / "run.zstd.inprogress", folder.path() / "run.zstd");
  wait_until("the finished log", [&] {
    const std::vector<std::string> names = service.json("imports?status=done")["items"].texts_of("name");
    return names.size() == 1 && names.front().ends_with("run.zstd");
  });
  CHECK(service.get(report).body == report_json(load_run("null-key")));
  CHECK(service.json("imports")["total"].number() == 1);
}

TEST_CASE("a refused file in a watched directory is shown, and costs only itself") {
  const ScratchFolder folder;
  folder.write("stdout.log", "27/01/02 10:00:00 INFO SparkContext: Running\n");
  folder.write("bad-name-\xff", read_file(path_of_run("nightly-1")));
  const TestService service(watching(folder.path()));
  const Json watch = service.await_watch(2);
  CHECK(watch["logs"].number() == 1);
  CHECK(watch["path"].text() == fs::canonical(folder.path()));
  CHECK(contains(service.json("imports?status=failed")["items"].at(0)["error"].text(), "stdout.log"));
}

TEST_CASE("a restart reads no watched log again, and a deleted run stays deleted until it is uploaded") {
  const ScratchFolder folder;
  folder.write("first", read_file(path_of_run("nightly-1")));
  TestService service(watching(folder.path()));
  service.await_watch(1);
  const std::string imports = service.get("imports").body;
  service.restart(watching(folder.path()));
  service.await_watch(1);
  CHECK(service.get("imports").body == imports);

  const std::string run = "applications/" + load_run("nightly-1").id;
  CHECK(service.request("DELETE", run).status == 204);
  put_file(folder, "copy", read_file(path_of_run("nightly-1")));
  service.await_watch(2);
  CHECK(service.get(run).status == 404);
  service.upload_run("nightly-1");
  CHECK(service.get(run).status == 200);
}

TEST_CASE("a watched directory that disappears is reported, keeps its runs, and recovers") {
  const ScratchFolder folder;
  folder.write("logs/first", read_file(path_of_run("nightly-1")));
  const TestService service(watching(folder.path() / "logs"));
  service.await_watch(1);
  fs::rename(folder.path() / "logs", folder.path() / "away");
  wait_until("the error", [&] { return service.json("watches")["items"].at(0)["state"].text() == "error"; });
  CHECK(contains(service.json("watches")["items"].at(0)["error"].text(), "No such file"));
  CHECK(service.json("runs")["total"].number() == 1);
  fs::rename(folder.path() / "away", folder.path() / "logs");
  CHECK(service.await_watch(1)["error"].is_null());
}

TEST_CASE("the database may lie in the watched directory") {
  const ScratchFolder folder;
  folder.write("first", read_file(path_of_run("nightly-1")));
  const ServeProcess service(folder.path() / "history.db", {"--watch", folder.path()});
  CHECK(service.await_watch(1)["refused"].number() == 0);
}

}  // namespace skewscope::test
