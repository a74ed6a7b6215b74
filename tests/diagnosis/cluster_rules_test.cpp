// For each rule about idle executors: a hit, a near miss, and a lookalike that has another cause.
#include <doctest/doctest.h>

#include "tests/diagnosis/made_run.h"
#include "tests/support/logs.h"

namespace skewscope::test {

TEST_CASE("driver-time") {
  CHECK(found_in(load_run("even-join-over-driver-pause")) == "driver-time warning");
  const MadeTasks minute(8, {.ms = 60'000});
  CHECK(found_in(MadeRun().scan(minute).pause(70'000).scan(minute).app).empty());
  Application shell = MadeRun().scan(ordinary(8)).pause(600'000).scan(ordinary(8)).app;
  CHECK(found_in(shell) == "driver-time warning");
  shell.name = "Spark shell";
  CHECK(found_in(shell).empty());
}

TEST_CASE("idle-cores") {
  const auto short_stages = [](std::size_t tasks) {
    MadeRun run(16);
    for (int stage = 0; stage < 30; ++stage) run.scan(MadeTasks(tasks, {.ms = 3000}));
    return found_in(run.app);
  };
  CHECK(short_stages(6) == "idle-cores info");
  CHECK(short_stages(11).empty());
  CHECK(found_in(MadeRun(16).shuffle(ordinary(32, {{.ms = 200'000, .rows = 1e7}})).app) == "hot-key critical");
}

}  // namespace skewscope::test
