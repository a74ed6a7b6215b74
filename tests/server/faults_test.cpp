// The real executable under faults: being killed, and a disk, database or log that fails it.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "analyzer/model/text.h"
#include "storage/imports.h"
#include "tests/server/support/changed_logs.h"
#include "tests/server/support/process.h"
#include "tests/server/support/receiver.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

namespace fs = std::filesystem;

void check_integrity(const fs::path& db) {
  Connection connection(db, Connection::Mode::existing);
  CHECK(connection.first<std::string>("PRAGMA integrity_check") == "ok");
  CHECK_FALSE(connection.query("PRAGMA foreign_key_check").next());
}

void kill_within(Process& process, std::chrono::microseconds longest, std::mt19937& random) {
  std::this_thread::sleep_for(std::chrono::microseconds(random()) % longest);
  CHECK(process.stop(SIGKILL) == -SIGKILL);
}

// In letters, since a pipeline's name drops counters.
std::string own_pipeline_for(int round) { return fmt::format("job{:c}{:c}", 'g' + (round / 16), 'g' + (round % 16)); }

}  // namespace

TEST_CASE("kill -9 during uploads, imports and deliveries loses nothing, and leaves no half of a run") {
  const ScratchFolder folder;
  const auto db = folder.path() / "history.db";
  const Receiver receiver;
  const std::vector<std::string> webhook = {"--webhook", receiver.url()};
  std::mt19937 random(7);
  std::map<std::string, std::int64_t> accepted;
  std::int64_t last_import = 0;
  for (int round = 0; round < 200; ++round) {
    const std::string id = own_pipeline_for(round);
    const std::string log = rerun_of("window", id, 0, id);
    ServeProcess service(db, webhook);
    // So that some rounds get as far as delivering.
    if (round % 3 == 1) service.await_import(last_import);
    const Socket unfinished = Socket::connect_to(service.port());
    unfinished.send("POST /api/v1/imports HTTP/1.1\r\nContent-Length: 100\r\n\r\nhalf");
    accepted[id] = last_import = service.start_upload(log);
    kill_within(service, std::chrono::milliseconds(12), random);
  }
  ServeProcess service(db, webhook);
  for (const auto& [id, import] : accepted) {
    CHECK(service.await_import(import)["status"].text() == "done");
    CHECK(service.json("applications/" + id + "/report")["stages"].size() == load_run("window").stages.size());
  }
  for (const char* list : {"runs", "findings?cause=hot-key", "incidents", "deliveries"})
    CHECK_MESSAGE(service.json(list)["total"].number() == std::ssize(accepted), list);
  std::set<std::string> alerted;
  for (std::size_t at = 0; alerted.size() < accepted.size(); ++at)
    alerted.insert(receiver.at(at).json()["applicationId"].text());
  CHECK(service.stop(SIGTERM) == 0);
  CHECK(fs::is_empty(folder.path() / "history.db-uploads"));
  check_integrity(db);
}

TEST_CASE("kill -9 while a database is created or migrated leaves one that the next start completes") {
  std::mt19937 random(11);
  for (int round = 0; round < 40; ++round) {
    const ScratchFolder folder;
    const bool is_old = round % 2 == 0;
    const auto db = folder.write("history.db", is_old ? read_file(fixture("stored/schema-2.db")) : "");
    Process first({executable(), "serve", "--db", db, "--port", "0"});
    // The write-ahead log appears as the database is opened.
    while (!fs::exists(folder.path() / "history.db-wal")) REQUIRE_FALSE(contains(first.output(), "skewscope: "));
    kill_within(first, std::chrono::milliseconds(5), random);

    ServeProcess service(db);
    CHECK(service.json("runs")["total"].number() == (is_old ? 1 : 0));
    if (is_old) wait_until("its findings", [&] { return service.json("findings")["total"].number() > 0; });
    CHECK(service.stop(SIGTERM) == 0);
    check_integrity(db);
  }
}

TEST_CASE("a log that the service keeps dying on waits for a calm spell, and in the end is given up") {
  const ScratchFolder folder;
  const auto db = folder.path() / "history.db";
  const auto interrupt = [&](const std::string& name, int times) {
    folder.write("history.db-uploads/upload-" + name, text_of_run("nightly-1"));
    Database(db).write([&](Connection& connection) {
      queue_import(connection, {.name = name, .path = "upload-" + name});
      for (int crash = 0; crash < times; ++crash) {
        REQUIRE(claim_import(connection, {.uploads = true})->source.name == name);
        recover_imports(connection);
      }
    });
  };
  SUBCASE("three times") {
    interrupt("unlucky", 3);
    CHECK_FALSE(
        Database(db).read([](Connection& reader) { return has_due_import(reader, {.uploads = true, .crashes = 2}); }));
    CHECK(ServeProcess(db).await_import(1)["status"].text() == "done");
  }
  SUBCASE("eight times") {
    interrupt("huge", 8);
    CHECK(ServeProcess(db).await_import(1)["error"].text().starts_with("huge was being read 8 times"));
  }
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

TEST_CASE("while another program locks the database, reads go on and writes are refused with the cause") {
  const ScratchFolder folder;
  const ServeProcess service(folder.path() / "history.db");
  const std::string run = service.upload_run("nightly-1");
  {
    Connection other(folder.path() / "history.db", Connection::Mode::existing);
    other.run("BEGIN EXCLUSIVE");
    CHECK(service.get(run + "/report").status == 200);
    const Message refused = service.request("POST", "imports", "log");
    CHECK(refused.status == 503);
    CHECK(contains(refused.body, "Another program is writing to it"));
  }
  CHECK(service.get(service.upload_run("nightly-2") + "/report").status == 200);
}

TEST_CASE("a read-only database is refused with the cause, and a corrupt one fails only what reads the damage") {
  const ScratchFolder folder;
  const auto db = folder.path() / "history.db";
  std::string run;
  {
    ServeProcess service(db);
    run = service.upload_run("nightly-1");
    service.stop(SIGTERM);
  }
  std::string bytes = read_file(db);
  fs::permissions(db, fs::perms::owner_read);
  std::vector<std::string> command = {executable(), "serve", "--db", db, "--port", "0"};
  if (::geteuid() == 0) command.insert(command.begin(), {"setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"});
  Process refused(command);
  CHECK(refused.wait() == 2);
  CHECK(contains(refused.output(), "must be writable"));
  CHECK(read_file(db) == bytes);

  const auto damaged = folder.write("damaged.db", bytes);
  const auto page_start = *Connection(damaged, Connection::Mode::existing)
                               .first<std::size_t>(
                                   "SELECT (rootpage - 1) * page_size FROM sqlite_schema,"
                                   " pragma_page_size WHERE name = 'run_facts'");
  const ServeProcess service(folder.write("damaged.db", bytes.replace(page_start, 100, 100, '\xff')));
  const Message report = service.get(run + "/report");
  CHECK(report.status == 503);
  CHECK(contains(report.body, "Restore it from a backup"));
  CHECK(service.json("runs")["total"].number() == 1);
}

TEST_CASE("a log that is deleted or replaced while being read is read whole, and a truncated one as far as it goes") {
  const ScratchFolder folder;
  const std::string text = text_of_run("null-key");
  const auto read_while = [&](const std::function<void(const fs::path&)>& change) {
    const fs::path path = folder.write("log", text);
    bool changed = false;
    return read_path(path, {.on_progress =
                                [&](std::size_t) {
                                  if (!std::exchange(changed, true)) change(path);
                                }})
        .only();
  };
  CHECK(read_while([](const fs::path& path) { fs::remove(path); }) == load_run("null-key"));
  CHECK(read_while([&](const fs::path& path) { fs::rename(folder.write("new", text_of_run("salted")), path); }) ==
        load_run("null-key"));
  const Application cut = read_while([&](const fs::path& path) { fs::resize_file(path, text.size() / 2); });
  CHECK(cut == read_bytes(text.substr(0, text.size() / 2)).only());
  CHECK(cut.damage.at(0).kind == DamageKind::truncated);
}

}  // namespace skewscope::test
