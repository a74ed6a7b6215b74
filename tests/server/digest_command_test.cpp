// `skewscope digest`, and its files on their way into the service.
#include <doctest/doctest.h>

#include "analyzer/model/text.h"
#include "storage/digest/streams.h"
#include "tests/server/support/process.h"
#include "tests/server/support/test_service.h"
#include "tests/support/logs.h"

namespace skewscope::test {

TEST_CASE("a digest gives the report of its log: analysed, watched or uploaded") {
  const ScratchFolder folder;
  const Application& fresh = load_run("null-key");
  CHECK(run_executable({"digest", path_of_run("null-key"), "--output", folder.path()}).status == 0);
  const auto file = folder.path() / ("run-" + fresh.id + ".digest");
  CHECK(run_executable({"analyze", file}).output == run_executable({"analyze", path_of_run("null-key")}).output);

  const TestService watcher(watching(folder.path()));
  CHECK(watcher.await_watch(1)["logs"].number() == 1);
  CHECK(watcher.get("applications/" + fresh.id + "/report").body == report_json(fresh));

  const TestService receiver;
  CHECK(receiver.upload(read_file(file).substr(0, 999))["status"].text() == "failed");
  CHECK(receiver.upload(read_file(file))["status"].text() == "done");
  CHECK(receiver.get("applications/" + fresh.id + "/report").body == report_json(fresh));
}

TEST_CASE("a bad log fails alone, and a less complete one does not replace a digest") {
  const ScratchFolder folder;
  const auto file = folder.path() / "out/run-local-1798909433669.digest";
  const Finished first =
      run_executable({"digest", folder.write("bad", "no log"), path_of_run("null-key"), "-o", file.parent_path()});
  CHECK(first.status == 2);
  CHECK(contains(first.output, "bad is not a Spark event log"));
  const std::string whole = read_file(file);
  CHECK(run_executable({"digest", fixture("running"), "-o", file.parent_path()}).status == 0);
  CHECK(read_file(file) == whole);
  CHECK(run_executable({"digest", path_of_run("null-key"), "-o", "-"}).output == whole);
}

TEST_CASE("a digest holds no secret, and its name stays inside the folder") {
  const ScratchFolder folder;
  const auto log = folder.write("log", R"({"Event":"SparkListenerApplicationStart","App ID":"../a","Timestamp":1}
{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":{"db.password":"hunter2"}}
)");
  CHECK(run_executable({"digest", log, "-o", folder.path() / "out"}).status == 0);
  std::string unpacked;
  unpack_streams(read_file(folder.path() / "out/run-..%2Fa.digest"), unpacked);
  CHECK(contains(unpacked, "db.password"));
  CHECK_FALSE(contains(unpacked, "hunter2"));
}

}  // namespace skewscope::test
