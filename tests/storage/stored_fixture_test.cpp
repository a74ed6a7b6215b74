// What an earlier release stored must open whole in every later one.
#include <doctest/doctest.h>

#include "storage/digest/digest.h"
#include "storage/digest/streams.h"
#include "storage/pipelines.h"
#include "storage/run_index.h"
#include "storage/run_library.h"
#include "tests/support/files.h"

namespace skewscope::test {
namespace {

std::vector<std::filesystem::path> kept_files(std::string_view extension) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(fixture("stored"))) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  REQUIRE_FALSE(files.empty());
  return files;
}

void check_every_stream_is_read(std::string_view digest) {
  std::string stored_bytes;
  std::string written_bytes;
  const NamedStreams stored = unpack_streams(digest, stored_bytes);
  NamedStreams written = unpack_streams(encode_digest(decode_digest(digest).app).bytes, written_bytes);
  CHECK(stored.size() > 200);
  for (const auto& stream : stored) CHECK_MESSAGE((written[stream.first] == stream.second), std::string(stream.first));
}

std::map<std::string, std::int64_t> rows_by_table(Connection& db) {
  std::map<std::string, std::int64_t> counts;
  for (const std::string& table :
       collect(db.query("SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'"),
               only_column<std::string>))
    counts[table] = *db.first<std::int64_t>("SELECT count(*) FROM " + table);
  return counts;
}

}  // namespace

TEST_CASE("each kept database opens with all its rows, and all its runs load") {
  for (const std::filesystem::path& file : kept_files(".db")) {
    CAPTURE(file);
    const ScratchFolder folder;
    const auto copy = folder.write("copy.db", read_file(file));
    const auto rows_before = [&] {
      Connection unmigrated(copy, Connection::Mode::existing);
      return rows_by_table(unmigrated);
    }();
    Database database(copy);
    auto rows_after = database.read(rows_by_table);
    for (const auto& table : rows_before) CHECK_MESSAGE(rows_after[table.first] == table.second, table.first);

    RunLibrary library(database, {}, {}, 0);
    library.refresh_stale({}, [](const RunRow&, const Error& error) { FAIL(error.sentence()); });
    database.read([&](Connection& db) {
      for (const RunRow& row : list_runs(db, {}, {}).items) {
        check_every_stream_is_read(load_digest(db, row.version.run_id));
        CHECK(outlines_until(db, row, 1).at(0).app_id == row.run.app_id);
      }
      const RunRow failed = list_runs(db, {.text = "out-of-memory"}, {}).items.at(0);
      CHECK(library.load(failed.version)->analysis.findings.at(0).cause == Cause::hot_key);
      CHECK(list_fleet_totals(db, {}, Grouping::none, {}).items.at(0).runs == rows_before.at("runs"));
      CHECK(std::ssize(list_censuses(db, "null-key")) == rows_before.at("censuses"));
    });
  }
}

TEST_CASE("each kept digest opens whole") {
  for (const std::filesystem::path& file : kept_files(".digest")) {
    CAPTURE(file);
    check_every_stream_is_read(read_file(file));
    const Analysis analysis = analyze(decode_digest(read_file(file), TextCheck::utf8).app);
    CHECK(analysis.findings.at(0).cause == Cause::hot_key);
  }
}

TEST_CASE("a digest from before streams were read does not know whether its run had any") {
  CHECK_FALSE(decode_digest(read_file(fixture("stored/format-1.digest"))).app.knows_streams_and_exclusions);
}

}  // namespace skewscope::test
