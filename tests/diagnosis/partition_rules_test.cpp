// For each rule about the number of tasks: a hit, a near miss, and a lookalike that has another cause.
#include <doctest/doctest.h>

#include "analyzer/model/text.h"
#include "tests/diagnosis/made_run.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

std::string found_in_stage(const MadeTasks& tasks, int executors = 4) {
  return found_in(MadeRun(executors).shuffle(tasks).app);
}

}  // namespace

TEST_CASE("spill") {
  CHECK(found_in_stage(MadeTasks(16, {.ms = 60'000, .rows = 1e7, .spill_bytes = gib})) == "spill critical");
  CHECK(found_in_stage(MadeTasks(16, {.ms = 60'000, .rows = 1e7, .spill_bytes = 50 * mib})).empty());
  CHECK(found_in(load_run("hot-key-spills")) == "hot-key critical");
  CHECK(finding_of(load_run("even-spill"), "spill").fixes.at(0).settings.contains("spark.sql.shuffle.partitions"));
}

TEST_CASE("spill clears the keys only where the tasks' sizes do") {
  const auto clears_keys = [](const MadeTasks& tasks) {
    return contains(finding_of(MadeRun().shuffle(tasks).app, "spill").explanation, "no single key");
  };
  const MadeTask spilling{.ms = 60'000, .rows = 1e7, .spill_bytes = gib};
  CHECK(clears_keys(MadeTasks(16, spilling)));
  CHECK_FALSE(clears_keys(ordinary(16, {{.ms = 60'000, .rows = 1.8e7, .spill_bytes = gib}}, spilling)));
  CHECK_FALSE(clears_keys(ordinary(16, {spilling, spilling}, {.ms = 60'000, .rows = 1e7})));
  CHECK_FALSE(clears_keys(MadeTasks(5, spilling)));
}

TEST_CASE("tiny-tasks") {
  const Finding finding = finding_of(load_run("tiny-tasks"), "tiny-tasks");
  CHECK(finding.fixes.at(0).settings == Settings{{"spark.sql.shuffle.partitions", "8"}});
  CHECK(found_in_stage(MadeTasks(300, {.ms = 190, .rows = 10})).empty());
  // As short, but each does real work.
  CHECK(found_in_stage(MadeTasks(2000, {.ms = 150, .rows = 10, .rows_out = 500'000})).empty());
}

TEST_CASE("few-partitions") {
  CHECK(found_in_stage(MadeTasks(4, {.ms = 60'000}), 16) == "few-partitions critical");
  CHECK(found_in_stage(MadeTasks(20, {.ms = 60'000}), 16).empty());
  // Few tasks, but another stage keeps the rest of the cluster busy.
  MadeRun run(16);
  run.scan(MadeTasks(4, {.ms = 60'000})).app.end_ms = run.app.start_ms;
  CHECK(found_in(run.scan(MadeTasks(28, {.ms = 60'000})).app).empty());
}

TEST_CASE("too-few-cores") {
  CHECK(found_in(load_run("undersized-cluster")) == "too-few-cores info");
  CHECK(found_in_stage(MadeTasks(72, {.ms = 5000})).empty());
  CHECK(found_in_stage(ordinary(160, {{.ms = 60'000, .rows = 3e6}})) == "hot-key critical");
}

}  // namespace skewscope::test
