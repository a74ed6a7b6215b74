// Which logs are one run, and which runs are one job.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "analyzer/model/text.h"
#include "tests/server/support/changed_logs.h"
#include "tests/server/support/process.h"
#include "tests/server/support/receiver.h"
#include "tests/server/support/test_service.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

// The null-key run in rolled parts, arriving in a watched folder.
struct RollingRun {
  Receiver receiver;
  ScratchFolder folder;
  std::string settings = watching(folder.path()) + destination("hook", "webhook", receiver.url());
  TestService service{settings};
  const Application& whole = load_run("null-key");

  RollingRun() { service.await_watch(0); }

  std::string name_of(int part) const { return fmt::format("events_{}_{}.zstd", part, whole.id); }
  void add_parts(int first, int last) const {
    for (int part = first; part <= last; ++part)
      put_file(folder, name_of(part), read_file(fixture("formats/eventlog_v2_" + whole.id) / name_of(part)));
  }
  void delete_parts(int first, int last) const {
    for (int part = first; part <= last; ++part) std::filesystem::remove(folder.path() / name_of(part));
  }
  Json run() const { return service.json("runs")["items"].at(0); }
  void await_the_folder() const {
    const std::int64_t end_ms = read_path(folder.path()).only().end_ms;
    wait_until("the last part",
               [&] { return service.json("runs")["total"].number() == 1 && run()["endTimeEpoch"].number() == end_ms; });
  }
};

}  // namespace

TEST_CASE("two applications with one id are both kept, each once") {
  const ScratchFolder folder;
  const std::string first = rerun_of("null-key", "app-1");
  const std::string second = rerun_of("even-join", "app-1");
  const auto ids_in = [](const std::filesystem::path& path) {
    return Json::parse(run_executable({"analyze", "--format", "json", path}).output)["applications"].texts_of("id");
  };
  folder.write("logs/a", first);
  folder.write("logs/b", second);
  folder.write("logs/c", second);
  const std::vector<std::string> ids = ids_in(folder.path() / "logs");
  REQUIRE(ids.size() == 2);
  CHECK(ids[0] == "app-1");
  CHECK(ids[1].starts_with("app-1~"));
  CHECK(ids_in(folder.write("joined", first + second)) == ids);
  CHECK(run_executable({"digest", folder.path() / "logs", "-o", folder.path() / "digests"}).status == 0);
  CHECK(ids_in(folder.path() / "digests") == ids);

  const TestService service;
  service.upload(first);
  CHECK(service.upload(second.substr(0, second.size() / 2))["applications"].at(0)["id"].text() == ids[1]);
  service.upload(second);
  service.upload(first);
  CHECK(service.json("runs")["total"].number() == 2);
  CHECK(service.json("applications/app-1/report")["name"].text() == "null-key");
  CHECK(service.json("applications/" + ids[1] + "/report")["completed"].flag());
}

TEST_CASE("deleting a run does not keep its namesake out") {
  const ScratchFolder folder;
  const TestService service(watching(folder.path()));
  service.upload(rerun_of("null-key", "app-1"));
  service.request("DELETE", "applications/app-1");
  put_file(folder, "a", rerun_of("null-key", "app-1"));
  put_file(folder, "b", rerun_of("even-join", "app-1"));
  service.await_watch(2);
  CHECK(service.json("runs")["items"].texts_of("name") == std::vector<std::string>{"even-join"});
}

TEST_CASE("jobs under one name are told apart by what they do") {
  TestService service;
  int day = -30;
  const auto pipeline_of = [&](const std::string& run, const std::string& name) {
    service.upload(rerun_of(run, fmt::format("run{}", day), day, name));
    ++day;
    return service.json("runs")["items"].at(0)["pipeline"].text();
  };
  CHECK(pipeline_of("nightly-6", "pyspark-shell") == "pyspark-shell");
  CHECK(pipeline_of("window", "pyspark-shell") == "pyspark-shell (events)");
  CHECK(pipeline_of("rdd-group-by-key", "pyspark-shell").ends_with(".py)"));
  CHECK(pipeline_of("nightly-5", "pyspark-shell") == "pyspark-shell");
  CHECK(pipeline_of("window", "pyspark-shell") == "pyspark-shell (events)");
  CHECK(pipeline_of("nightly-1", "etl_1") == "etl");
  CHECK(pipeline_of("window", "etl_2") == "etl (events)");
  // A job with a name of its own may change much.
  CHECK(pipeline_of("nightly-1", "orders_2026-12-01") == "orders");
  CHECK(pipeline_of("window", "orders_2026-12-02") == "orders");
  CHECK(pipeline_of("rdd-group-by-key", "orders_2026-12-03").starts_with("orders ("));

  const std::vector<std::string> before = service.json("runs")["items"].texts_of("pipeline");
  service.restart("[rules.hot-key]\nenabled = false\n");
  wait_until("the new analysis", [&] { return service.json("runs?cause=hot-key")["total"].number() == 0; });
  CHECK(service.json("runs")["items"].texts_of("pipeline") == before);
}

TEST_CASE_FIXTURE(RollingRun, "a rolling log that loses its old parts goes on, and loses nothing") {
  add_parts(1, 8);
  await_the_folder();
  bool is_restarted = false;
  SUBCASE("while it is followed") {}
  SUBCASE("while the service is down") { is_restarted = true; }
  if (is_restarted) service.stop();
  delete_parts(1, 7);
  add_parts(9, 10);
  if (is_restarted) service.restart(settings);
  await_the_folder();
  CHECK(run()["live"].text() == "running");
  add_parts(11, 12);
  await_the_folder();

  CHECK(run()["name"].text() == "null-key");
  CHECK(run()["outcome"].text() == "succeeded");
  CHECK(run()["startTimeEpoch"].number() == whole.start_ms);
  CHECK(run()["numTasks"].number() == static_cast<std::int64_t>(whole.task_count()));
  CHECK(run()["cause"].text() == "hot-key");
  const std::string report = "applications/" + whole.id + "/report";
  if (!is_restarted) CHECK(service.json(report)["warnings"].size() == 0);
  service.restart();
  CHECK(service.get(report).status == 200);
}

TEST_CASE_FIXTURE(RollingRun, "a folder that is being copied alerts once it is whole") {
  add_parts(9, 12);
  await_the_folder();
  CHECK(service.json("incidents")["total"].number() == 0);
  add_parts(1, 8);
  CHECK(receiver.at(0).json()["pipeline"].text() == "null-key");
  CHECK(service.json("incidents")["total"].number() == 1);
  CHECK(service.json("pipelines")["total"].number() == 1);
}

}  // namespace skewscope::test
