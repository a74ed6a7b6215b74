#include "storage/database.h"

#include <doctest/doctest.h>

#include "analyzer/error.h"
#include "storage/imports.h"
#include "tests/support/files.h"

namespace skewscope::test {

TEST_CASE("a new database is in WAL mode, has only STRICT tables, and opens again") {
  const ScratchFolder folder;
  for (int opening = 0; opening < 2; ++opening) {
    Database(folder.path() / "history.db").read([](Connection& db) {
      CHECK(db.first<std::string>("PRAGMA journal_mode") == "wal");
      CHECK(db.first<std::string>(
                "SELECT name FROM pragma_table_list WHERE type = 'table' AND NOT strict AND name NOT LIKE 'sqlite%'") ==
            std::nullopt);
      CHECK(db.first<int>("PRAGMA user_version") ==
            std::ranges::distance(std::filesystem::directory_iterator(source_dir() / "storage/migrations")));
    });
  }
}

TEST_CASE("a database of the first schema is migrated, and keeps its rows") {
  const ScratchFolder folder;
  const auto path = folder.path() / "history.db";
  {
    Connection first(path, Connection::Mode::create);
    first.run_script(read_file(source_dir() / "storage/migrations/001_runs_and_imports.sql") +
                     "PRAGMA user_version = 1; PRAGMA application_id = 0x536B6577");
    first.run(
        "INSERT INTO imports (name, path, rolled_run, signature, bytes, modified_ms, backfill, created_ms)"
        " VALUES ('waiting', x'', '', '', 0, 0, 0, 0)");
  }
  CHECK(Database(path).read([](Connection& db) { return find_import(db, 1)->source.name; }) == "waiting");
}

TEST_CASE("a newer, foreign or broken database is refused and left as it was") {
  const ScratchFolder folder;
  const auto path = folder.path() / "history.db";
  const char* reason = "";
  SUBCASE("newer") {
    Database(path).write([](Connection& db) { db.run_script("PRAGMA user_version = 999"); });
    reason = "newer Skewscope (schema 999";
  }
  SUBCASE("foreign") {
    Connection(path, Connection::Mode::create).run_script("CREATE TABLE recipes (name)");
    reason = "belongs to another program";
  }
  SUBCASE("no database") {
    folder.write("history.db", std::string(4096, 'x'));
    reason = "not a database";
  }
  const std::string before = read_file(path);
  CHECK_THROWS_WITH_AS(Database{path}, doctest::Contains(reason), Error);
  CHECK(read_file(path) == before);
}

TEST_CASE("a write that throws leaves nothing, and readers see none of it meanwhile") {
  const ScratchFolder folder;
  Database database(folder.path() / "history.db");
  const auto imports = [&] {
    return database.read([](Connection& db) { return list_imports(db, {}, false, {}).total; });
  };
  const auto failing = [&](Connection& db) {
    queue_import(db, {.name = "first"});
    CHECK(imports() == 0);
    db.run("INSERT INTO runs (app_id) VALUES ('incomplete')");
  };
  CHECK_THROWS_AS(database.write(failing), Error);
  CHECK(imports() == 0);
  database.write([](Connection& db) { queue_import(db, {.name = "second"}); });
  CHECK(imports() == 1);
}

TEST_CASE("uploads are imported in their order, then watched logs from the newest") {
  const ScratchFolder folder;
  Database(folder.path() / "history.db").write([](Connection& db) {
    const ImportSource newest{.name = "newest", .watch = "/logs", .path = "c", .bytes = 1 << 30, .modified_ms = 9};
    const ImportChoice any{.uploads = true, .watches = {"/logs"}};
    queue_import(db, {.name = "for other threads", .watch = "s3://logs/", .path = "a", .modified_ms = 99});
    queue_import(db, {.name = "oldest", .watch = "/logs", .path = "a", .modified_ms = 1});
    queue_import(db, newest);
    queue_import(db, {.name = "middle", .watch = "/logs", .path = "b", .modified_ms = 5});
    queue_import(db, {.name = "first upload", .modified_ms = 2});
    queue_import(db, {.name = "second upload", .modified_ms = 3});
    CHECK(claim_import(db, any)->source.name == "first upload");
    CHECK(claim_import(db, any)->source.name == "second upload");
    CHECK(claim_import(db, {.watches = {"/logs"}, .small_only = true})->source.name == "middle");
    CHECK(claim_import(db, any)->source.name == "newest");
    CHECK_FALSE(queue_import(db, newest));  // it is running
    CHECK(claim_import(db, any)->source.name == "oldest");
    CHECK_FALSE(claim_import(db, any));
  });
}

}  // namespace skewscope::test
