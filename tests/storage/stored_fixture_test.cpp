// What an earlier release stored must open whole in every later one.
#include <doctest/doctest.h>

#include "storage/digest/digest.h"
#include "storage/digest/streams.h"
#include "storage/run_library.h"
#include "tests/support/files.h"

namespace skewscope::test {

TEST_CASE("each kept database opens, and every stream of its digests is still read") {
  for (const auto& entry : std::filesystem::directory_iterator(fixture("stored"))) {
    CAPTURE(entry.path());
    const ScratchFolder folder;
    Database database(folder.write("copy.db", read_file(entry.path())));
    RunLibrary library(database, {}, {}, 0);
    const RunRow row = database.read([](Connection& db) { return list_runs(db, {}, {}).items.at(0); });
    CHECK(row.name == "hot-key-out-of-memory");
    const auto run = library.load(row.version);
    CHECK(run->analysis.findings.at(0).cause == Cause::hot_key);

    std::string stored_bytes;
    std::string written_bytes;
    const NamedStreams stored = unpack_streams(
        database.read([&](Connection& db) { return load_digest(db, row.version.run_id); }), stored_bytes);
    NamedStreams written = unpack_streams(encode_digest(run->app).bytes, written_bytes);
    CHECK(stored.size() > 200);
    for (const auto& stream : stored)
      CHECK_MESSAGE((written[stream.first] == stream.second), std::string(stream.first));
  }
}

}  // namespace skewscope::test
