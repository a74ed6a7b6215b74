// zip and tar as people make them.
#include <doctest/doctest.h>

#include "analyzer/model/text.h"
#include "tests/eventlog/log_text.h"
#include "tests/eventlog/packing.h"
#include "tests/support/files.h"

namespace skewscope::test {

TEST_CASE("an archive made by hand is read past its strays") {
  const Members members = {{"logs/", ""},
                           {"__MACOSX/logs/._app", "resource fork"},
                           {"__MACOSX/logs/events_1_app", "resource fork"},
                           {"logs/.DS_Store", "finder"},
                           {"logs/stderr", "27/01/02 10:00:00 INFO SparkContext: Running\n"},
                           {"logs/app", read_file(sample_in("lz4"))},
                           {"logs/cluster.json", R"({"workers":4})"}};
  for (const std::string& archive : {zip_of(members), zip_of(members, "zip:compression=store,zip:zip64"),
                                     tar_of(members), gzip_of(tar_of(members)), zstd_of(tar_of(members))}) {
    const Read read = read_bytes(archive);
    CHECK(read.only() == sample_run());
    REQUIRE(read.refusals.size() == 2);
    CHECK(read.refusals[0].name == "log: logs/stderr");
    CHECK(read.refusals[1].name == "log: logs/cluster.json");
  }
}

TEST_CASE("an archive may hold several applications and attempts") {
  const auto attempt = [](const char* number) {
    return line::log_start() + line::application_start("app-1", R"(,"App Attempt ID":)" + json_quoted(number));
  };
  Members members = members_of(sample_rolling_folder(), "eventlog_v2_app/");
  members.insert(members.end(), {{"app-1_1", attempt("1")}, {"app-1_2.zstd", zstd_of(attempt("2"))}});
  Read read = read_bytes(zip_of(members));
  DistinctApplications distinct;
  for (Application& app : read.applications) distinct.add(std::move(app));
  REQUIRE(distinct.all().size() == 3);
  CHECK(distinct.all()[0].attempt_id == "1");
  CHECK(distinct.all()[1].attempt_id == "2");
  CHECK(distinct.all()[2] == sample_run());
}

TEST_CASE("archives may be inside archives") {
  const std::string tar_gz = gzip_of(tar_of(members_of(sample_rolling_folder(), "backup/run/")));
  CHECK(read_bytes(zip_of({{"support case.tar.gz", tar_gz}})).only() == sample_run());
}

TEST_CASE("a zip from Windows separates folders with backslashes") {
  CHECK(read_bytes(zip_of(members_of(sample_rolling_folder(), "logs\\run\\"))).only() == sample_run());
}

TEST_CASE("member names never become paths, and nothing is left on disk") {
  const ScratchFolder folder;
  const std::filesystem::path scratch = folder.path() / "scratch";
  std::filesystem::create_directory(scratch);
  const std::vector<std::string> parts = cut_into_parts(sample_text(), 2);
  for (const std::string& prefix : {std::string("../"), folder.path().string() + "/"}) {
    const std::string tar = tar_of({{prefix + "events_1_app", parts[0]}, {prefix + "events_2_app", parts[1]}});
    CHECK(read_bytes(tar, {.scratch_folder = scratch}).only() == sample_run());
  }
  std::filesystem::remove(scratch);
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a cut archive gives the logs before the cut, and says that it is incomplete") {
  const Members members = {{"first", text_of_run("task-retry")}, {"second", sample_text()}};
  for (const std::string& archive : {zip_of(members), tar_of(members), gzip_of(tar_of(members))}) {
    const Read read = read_bytes(archive.substr(0, archive.size() * 9 / 10));
    REQUIRE(read.applications.size() == 2);
    CHECK(read.applications[0] == load_run("task-retry"));
    CHECK_FALSE(read.applications[1].completed);
    CHECK(damage_in(read.applications[1]) == "truncated 1");
    CHECK(contains(refusal_in(read).sentence(), "is a damaged or incomplete archive"));
  }
}

TEST_CASE("a cut archive of rolled parts counts as one cut") {
  const std::string zip = zip_of({{"events_1_app", line::log_start()}, {"events_2_app", sample_text()}});
  const Read read = read_bytes(zip.substr(0, zip.size() * 9 / 10));
  REQUIRE(read.applications.size() == 1);
  CHECK(damage_in(read.applications[0]) == "truncated 1, repeated-event 1");
}

TEST_CASE("an archive's checksum is verified") {
  std::string zip = zip_of({{"app", sample_text()}});
  // The checksum follows this mark, behind the member's data.
  zip[zip.rfind("PK\x07\x08") + 4] ^= 1;
  CHECK(damage_in(read_bytes(zip).only()) == "corrupt-block 1");
  CHECK(without_damage(read_bytes(zip).only()) == sample_run());

  std::string tar_gz = gzip_of(tar_of({{"app", sample_text()}}) + std::string(200'000, '\0'));
  tar_gz[tar_gz.size() - 6] ^= 1;
  CHECK(contains(refusal_in(read_bytes(tar_gz)).sentence(), "may be missing or wrong"));
}

TEST_CASE("a zip with a password is refused as such") {
  std::string zip = zip_of({{"app", sample_text()}});
  constexpr std::size_t flags_offset = 6;
  zip[flags_offset] |= 1;
  CHECK(refusal_in(read_bytes(zip)).sentence().starts_with("log is protected by a password"));
}

TEST_CASE("an empty, cut or UTF-16 log in an archive is told apart from the other files") {
  const std::string log = line::log_start() + line::application_start("app-1");
  const Read read = read_bytes(zip_of({{"whole", log},
                                       {"empty", ""},
                                       {"cut", log.substr(0, 20)},
                                       {"cut.zstd", zstd_of(log).substr(0, 20)},
                                       {"unstarted", line::log_start()},
                                       {"utf-16", "\xff\xfe{"},
                                       {"notes.txt", "hello"},
                                       {"cluster.json", R"({"workers":4})"}}));
  std::vector<std::string> spoiled;
  for (const Refusal& refusal : read.refusals) {
    if (refusal.spoiled) spoiled.push_back(refusal.name);
  }
  CHECK(spoiled ==
        std::vector<std::string>{"log: empty", "log: cut", "log: cut.zstd", "log: unstarted", "log: utf-16"});
  CHECK(read.refusals.size() == 7);
}

TEST_CASE("a rolled part may be a zip inside a gzip") {
  Members members = members_of(sample_rolling_folder(), "eventlog_v2_app/");
  for (auto& [name, bytes] : members) bytes = gzip_of(zip_of({{"__MACOSX/._part", "fork"}, {"part", bytes}}));
  CHECK(read_bytes(zip_of(members)).only() == read_path(sample_rolling_folder()).only());
}

}  // namespace skewscope::test
