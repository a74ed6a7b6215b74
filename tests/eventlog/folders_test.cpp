// Rolling folders, Databricks folders, and folders of many logs.
#include <doctest/doctest.h>

#include "tests/eventlog/log_text.h"
#include "tests/eventlog/packing.h"
#include "tests/support/files.h"

namespace skewscope::test {
namespace {

// Rolled parts must give the same result from a folder and from an archive.
Read read_as_folder_and_zip(const Members& files) {
  const ScratchFolder folder;
  for (const auto& [name, bytes] : files) folder.write(name, bytes);
  Read read = read_path(folder.path());
  CHECK(read_bytes(zip_of(files, "zip:compression=store")).applications == read.applications);
  return read;
}

Members rolled(const std::string& text, std::size_t count, const std::string& run) {
  Members files;
  for (const std::string& part : cut_into_parts(text, count))
    files.emplace_back("events_" + std::to_string(files.size() + 1) + "_" + run, part);
  return files;
}

}  // namespace

TEST_CASE("rolled parts are read in numeric order, and litter is ignored") {
  Members files = members_of(sample_rolling_folder(), "run/");
  for (const std::string litter : {".events_1_app.zstd.crc", "events_2_app.zstd.crc", ".DS_Store", "_SUCCESS"})
    files.emplace_back(std::string("run/") + litter, "crc\x01\x02");
  const Read read = read_as_folder_and_zip(files);
  CHECK(read.only() == sample_run());
  CHECK(read.refusals.empty());
}

TEST_CASE("reading starts at the last compacted part") {
  const std::string kept = line::log_start() + line::application_start();
  const Read read = read_as_folder_and_zip({{"events_1_app.compact", kept + line::job_start(7, 7, 1)},
                                            {"events_2_app", line::job_start(8, 8, 1)},
                                            {"events_2_app.zstd.compact", zstd_of(kept)},
                                            {"events_3_app", job_of({{.id = 0}}) + line::application_end()}});
  REQUIRE(read.only().jobs.size() == 1);
  CHECK(read.only().jobs[0].id == 0);
  CHECK(read.only().completed);
  CHECK(damage_in(read.only()) == "compacted 2");
}

TEST_CASE("a missing rolled part costs only its own events") {
  Members files = rolled(sample_text(), 12, "app");
  const std::string lost = files[8].second;
  files.erase(files.begin() + 8);
  const Application app = read_as_folder_and_zip(files).only();
  CHECK(app.damage.back() == Damage{DamageKind::missing_part, 1, "part 9"});
  CHECK(app.stages == read_bytes(replaced(sample_text(), lost, "")).only().stages);
  CHECK(app.find_stage({6, 0})->complete_tasks < 200);
}

TEST_CASE("a run that lost its first part still has its id and name") {
  const Members files = {{"events_2_app", job_of({{.id = 0}}, {{"spark.app.id", "app-7"}, {"spark.app.name", "etl"}})},
                         {"events_3_app", line::application_end()}};
  const Application app = read_as_folder_and_zip(files).only();
  CHECK(app.id == "app-7");
  CHECK(app.name == "etl");
  CHECK(damage_in(app) == "missing-part 1");
  CHECK(read_as_folder_and_zip({{"events_4_app-8.zstd", zstd_of(job_of({{.id = 0}}))}}).only().id == "app-8");
}

TEST_CASE("of a doubled rolled part, the longer copy is read once") {
  Members files = rolled(sample_text(), 4, "app");
  files.emplace_back("events_3_app (1)", files[2].second);
  files[2].second.resize(1000);
  const Application app = read_as_folder_and_zip(files).only();
  CHECK(without_damage(app) == sample_run());
  CHECK(damage_in(app) == "doubled-part 1");
}

TEST_CASE("damage in a rolled part names the part") {
  Members files = rolled(sample_text(), 4, "app");
  files[1].second.insert(0, "\nnonsense\n");
  files[2].second += R"({"Event":"SparkListenerTaskS)";
  const Application app = read_as_folder_and_zip(files).only();
  CHECK(without_damage(app) == sample_run());
  CHECK(app.damage == std::vector<Damage>{{DamageKind::malformed_line, 1, "line 2 of events_2_app"},
                                          {DamageKind::truncated, 1, "events_3_app"}});
}

TEST_CASE("parts of different applications in one folder stay apart") {
  Members files = rolled(sample_text(), 3, "app-a");
  for (const auto& file : rolled(text_of_run("task-retry"), 3, "app-b")) files.push_back(file);
  CHECK(read_as_folder_and_zip(files).applications == std::vector{sample_run(), load_run("task-retry")});
}

TEST_CASE("a Databricks folder is read by date, with the plain file last") {
  const std::vector<std::string> parts = cut_into_parts(sample_text().substr(sample_text().find('\n') + 1), 3);
  Members files = {{"eventlog", line::databricks_start(2, 5) + parts[2]},
                   {"eventlog-2026-01-01--00-00.gz", gzip_of(line::databricks_start(1, 5) + parts[1])},
                   {"eventlog-2025-12-31--23-00.gz", gzip_of(line::databricks_start(0, 5) + parts[0])}};
  const Application whole = read_as_folder_and_zip(files).only();
  CHECK(whole.spark_version == "3.5.0");
  CHECK(whole.stages == sample_run().stages);
  CHECK(whole.queries == sample_run().queries);
  CHECK(damage_in(whole).empty());

  SUBCASE("with a part doubled") {
    files.emplace_back("eventlog-2026-01-01--00-00 (1).gz", files[1].second);
    CHECK(without_damage(read_as_folder_and_zip(files).only()) == whole);
  }
  SUBCASE("with a part missing") {
    files.erase(files.begin() + 1);
    CHECK(read_as_folder_and_zip(files).only().damage.back() ==
          Damage{DamageKind::missing_part, 1, "before rollover 2"});
  }
}

TEST_CASE("two Databricks contexts in one folder are two applications") {
  const Read read = read_as_folder_and_zip(
      {{"eventlog-2026-01-01--10-00.gz", gzip_of(line::databricks_start(0, 1) + line::application_start("first"))},
       {"eventlog-2026-01-01--11-00.gz", gzip_of(line::databricks_start(0, 2) + line::application_start("second"))},
       {"eventlog", line::databricks_start(1, 1) + job_of({{.id = 0}})}});
  REQUIRE(read.applications.size() == 2);
  CHECK(read.applications[0].id == "first");
  CHECK(read.applications[0].jobs.size() == 1);
  CHECK(read.applications[1].id == "second");
  CHECK(read.applications[1].jobs.empty());
}

TEST_CASE("folders are searched to any depth, and other files are strays") {
  const ScratchFolder folder;
  folder.write("2026/01/app", read_file(sample_in("lz4")));
  folder.write("2026/02/logs.zip", zip_of({{"app", text_of_run("task-retry")}}));
  folder.write("2026/README.md", "Logs by month");
  folder.write("2026/events_2025_clicks.csv", "user,clicks\n1,2\n");
  std::filesystem::create_directory_symlink(folder.path(), folder.path() / "2026/loop");
  const Read read = read_path(folder.path());
  CHECK(read.applications == std::vector{sample_run(), load_run("task-retry")});
  REQUIRE(read.refusals.size() == 2);
  CHECK(read.refusals[0].stray);
  CHECK(read.refusals[1].stray);
}

TEST_CASE("a path that is gone is an error, before or after it was found") {
  const ScratchFolder folder;
  CHECK_THROWS_WITH_AS(find_logs(folder.path() / "absent"), "cannot be opened: No such file or directory", Error);

  const std::vector<LogLocation> found = find_logs(folder.write("app", sample_text()));
  std::filesystem::remove(folder.path() / "app");
  std::vector<Refusal> refusals;
  read_log(found.at(0), {}, {{}, [&](const Refusal& refusal) { refusals.push_back(refusal); }});
  CHECK(refusals.at(0).error.kind() == ErrorKind::unreadable);
}

TEST_CASE("a partial log never replaces a complete one") {
  const Application partial = read_bytes(sample_text().substr(0, 900'000)).only();
  const Application longer = read_bytes(sample_text().substr(0, 1'500'000)).only();
  const Application padded = read_bytes(repeated(cut_into_parts(sample_text(), 3)[0], 4)).only();
  const auto kept_of = [](std::vector<Application> apps) {
    DistinctApplications distinct;
    for (Application& app : apps) distinct.add(std::move(app));
    return distinct.all();
  };
  CHECK(kept_of({sample_run(), partial}) == std::vector{sample_run()});
  CHECK(kept_of({partial, sample_run(), longer}) == std::vector{sample_run()});
  CHECK(kept_of({partial, longer, padded}) == std::vector{longer});
}

}  // namespace skewscope::test
