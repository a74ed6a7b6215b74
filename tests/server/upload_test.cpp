#include <doctest/doctest.h>
#include <fmt/core.h>

#include "analyzer/model/text.h"
#include "tests/server/support/process.h"
#include "tests/server/support/test_service.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

std::string tar_of(const std::filesystem::path& folder) {
  const ScratchFolder scratch;
  const std::filesystem::path archive = scratch.path() / "folder.tar";
  REQUIRE(Process({"tar", "-cf", archive, "-C", folder.parent_path(), folder.filename()}).wait() == 0);
  return read_file(archive);
}

}  // namespace

TEST_CASE("every form of a log can be uploaded, and its stored report equals a fresh one") {
  const Application& fresh = load_run("null-key");
  std::map<std::string, std::string> forms = {{"plain", text_of_run("null-key")}};
  for (const auto& entry : std::filesystem::directory_iterator(fixture("formats")))
    forms[entry.path().filename()] = entry.is_directory() ? tar_of(entry.path()) : read_file(entry.path());

  TestService service;
  for (const auto& form : forms) {
    CAPTURE(form.first);
    const Json import = service.upload(form.second, form.first);
    CHECK(import["status"].text() == "done");
    CHECK(import["name"].text() == form.first);
    CHECK(import["bytesRead"].number() == std::ssize(form.second));
    CHECK(import["applications"].texts_of("id") == std::vector{fresh.id});
    service.restart();  // so that the report comes from the database, and not from the cache
    CHECK(service.get("applications/" + fresh.id + "/report").body == report_json(fresh));
    CHECK(service.request("DELETE", "applications/" + fresh.id).status == 204);
  }
}

TEST_CASE("an upload is deleted once imported, and importing it twice gives one run") {
  const TestService service;
  service.upload_run("null-key");
  service.upload_run("null-key");
  CHECK(service.json("runs")["total"].number() == 1);
  for (const int id : {1, 2}) CHECK(service.await_import(id)["applications"].at(0)["alreadyKnown"].flag() == (id == 2));
  wait_until("the uploads to be deleted", [&] { return service.upload_files() == 0; });
}

TEST_CASE("a partial log is replaced by the whole one, and never replaces it") {
  const TestService service;
  const std::string partial = read_file(fixture("running/local-1798909433669.zstd.inprogress"));
  const std::string report = "applications/local-1798909433669/report";
  service.upload(partial);
  CHECK_FALSE(service.json(report)["completed"].flag());
  service.upload_run("null-key");
  CHECK(service.json(report)["completed"].flag());
  CHECK(service.upload(partial)["status"].text() == "done");
  CHECK(service.json(report)["completed"].flag());
}

TEST_CASE("a file that is no log stays visible with its reason, and harms nothing") {
  TestService service;
  const std::string run = service.upload_run("null-key");
  for (const std::string bytes : {"", "27/01/02 10:00:00 INFO SparkContext: Running\n", "{\"name\":1}\n"}) {
    const Json import = service.upload(bytes, "notes \"é\".txt");
    CHECK(import["status"].text() == "failed");
    CHECK(import["error"].text().starts_with("notes \"é\".txt "));
    CHECK(import["refusals"].at(0)["message"].text().size() > 5);
  }
  service.restart();
  CHECK(service.json("imports?status=failed")["total"].number() == 3);
  CHECK(service.get(run + "/report").status == 200);
  CHECK(service.upload_files() == 0);
}

TEST_CASE("an archive gives all its runs, and its other files are no fault") {
  const ScratchFolder folder;
  folder.write("logs/first", read_file(path_of_run("nightly-1")));
  folder.write("logs/second", read_file(path_of_run("nightly-2")));
  folder.write("logs/README", "Last week's logs\n");
  const TestService service;
  const Json import = service.upload(tar_of(folder.path() / "logs"));
  CHECK(import["applications"].size() == 2);
  CHECK(import["refusals"].size() == 0);
}

TEST_CASE("an upload's name is only ever text") {
  const TestService service;
  CHECK(service.upload("x", "../../etc/passwd")["name"].text() == "../../etc/passwd");
  CHECK(service.upload("x", "a\xff'); DROP TABLE runs; --")["name"].text() == "a�'); DROP TABLE runs; --");
  CHECK(service.json("runs")["total"].number() == 0);
}

TEST_CASE("no secret of a log reaches the database") {
  TestService service;
  REQUIRE(contains(text_of_run("awkward-text"), "LEAK-"));
  const std::string run = service.upload_run("awkward-text");
  service.restart();
  CHECK_FALSE(contains(service.get(run + "/report").body, "LEAK-"));
  CHECK_FALSE(contains(read_file(service.db()), "LEAK-"));
}

TEST_CASE("an upload may be chunked, and may wait to be told to continue") {
  const TestService service;
  const std::string log = read_file(path_of_run("nightly-1"));
  Socket socket = Socket::connect_to(service.port());
  socket.send("POST /api/v1/imports HTTP/1.1\r\nTransfer-Encoding: chunked\r\nExpect: 100-continue\r\n\r\n");
  CHECK(socket.receive().status == 100);
  socket.send(fmt::format("a\r\n{}\r\n{:x}\r\n{}\r\n0\r\n\r\n", log.substr(0, 10), log.size() - 10, log.substr(10)));
  CHECK(service.await_import(socket.receive().json()["id"].number())["status"].text() == "done");
}

TEST_CASE("a client that vanishes mid-upload leaves nothing behind") {
  const TestService service;
  {
    const Socket socket = Socket::connect_to(service.port());
    socket.send("POST /api/v1/imports HTTP/1.1\r\nContent-Length: 1000000\r\n\r\nthe start");
    wait_until("the upload to begin", [&] { return service.upload_files() == 1; });
  }
  wait_until("the upload to be removed", [&] { return service.upload_files() == 0; });
  CHECK(service.json("imports")["total"].number() == 0);
}

TEST_CASE("uploads past a limit are refused with the reason") {
  const TestService service("[limits]\nupload_mib = 1\nqueued_uploads = 1");
  const std::string large((std::size_t{1} << 20) + 1, 'x');
  std::int64_t listed = 0;
  SUBCASE("by announced size, before the body is sent") {
    listed = 1;
    Socket socket = Socket::connect_to(service.port());
    socket.send("POST /api/v1/imports HTTP/1.1\r\nContent-Length: 1048577\r\nExpect: 100-continue\r\n\r\n");
    const Message reply = socket.receive();
    CHECK(reply.status == 413);
    CHECK(contains(reply.body, "1.0 MiB"));
  }
  SUBCASE("by real size, when none is announced") {
    listed = 1;
    Socket socket = Socket::connect_to(service.port());
    socket.send(
        fmt::format("POST /api/v1/imports HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{}\r\n0\r\n\r\n",
                    large.size(), large));
    CHECK(socket.receive().status == 413);
  }
  SUBCASE("by the length of the queue") {
    const Socket arriving = Socket::connect_to(service.port());
    arriving.send("POST /api/v1/imports HTTP/1.1\r\nContent-Length: 100\r\n\r\n");
    wait_until("the upload to begin", [&] { return service.upload_files() == 1; });
    const Message reply = service.request("POST", "imports", "x");
    CHECK(reply.status == 429);
    CHECK(reply.headers.contains("retry-after"));
  }
  SUBCASE("as a form") {
    CHECK(service.with("Content-Type: multipart/form-data; boundary=x").request("POST", "imports", "x").status == 415);
  }
  wait_until("the upload to be removed", [&] { return service.upload_files() == 0; });
  CHECK(service.json("imports")["total"].number() == listed);
  CHECK(service.json("imports?refused=true")["total"].number() == listed);
}

}  // namespace skewscope::test
