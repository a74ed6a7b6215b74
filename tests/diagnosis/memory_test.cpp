// The rules about memory: for each a hit, a near miss, and a lookalike that has another cause.
#include <doctest/doctest.h>

#include "analyzer/model/text.h"
#include "tests/diagnosis/failure_tasks.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

Application with_peak_heap(Application app, const std::string& executor_id, double bytes) {
  app.executors.push_back({.id = executor_id});
  app.executors.back().peaks.values.at(0) = rounded(bytes);
  app.settings["spark.executor.memory"] = app.settings["spark.driver.memory"] = "32g";
  return app;
}

}  // namespace

TEST_CASE("gc-pressure") {
  CHECK(found_in(MadeRun().shuffle(MadeTasks(16, {.ms = 60'000, .gc_ms = 18'000})).app) == "gc-pressure warning");
  CHECK(found_in(MadeRun().shuffle(MadeTasks(16, {.ms = 60'000, .gc_ms = 5000})).app).empty());
  CHECK(found_in(load_run("gc-pause")) == "gc critical");
}

TEST_CASE("executor-memory") {
  const auto all_dying = [](const TaskFailure& failure) {
    MadeTasks tasks;
    for (int at = 0; at < 32; ++at) tasks.push_back(failing(at % 8, failure));
    return MadeRun().shuffle(tasks).fail("stage failure").app;
  };
  const Application heap = all_dying({"ExceptionFailure", "java.lang.OutOfMemoryError", "Java heap space"});
  CHECK(found_in(heap) == "executor-memory critical");
  CHECK(finding_of(heap, "executor-memory").fixes.at(0).settings == Settings{{"spark.executor.memory", "8g"}});
  const Application container =
      all_dying({"ExecutorLostFailure", "", "Container killed by YARN for exceeding memory limits."});
  CHECK(finding_of(container, "executor-memory").fixes.at(0).settings ==
        Settings{{"spark.executor.memoryOverhead", "1g"}});

  const Application long_run = MadeRun().shuffle(MadeTasks(16, {.ms = 40'000})).app;
  CHECK(found_in(with_peak_heap(long_run, "9", 3 * gib)) == "executor-memory info");
  CHECK(found_in(with_peak_heap(long_run, "9", 9 * gib)).empty());
  // No reading is not a reading of zero.
  CHECK(found_in(with_peak_heap(long_run, "9", 0)).empty());
}

TEST_CASE("driver-memory") {
  CHECK(found_in(MadeRun().shuffle(MadeTasks(16, {.result_bytes = 40 * mib})).app) == "driver-memory warning");
  CHECK(found_in(MadeRun().shuffle(MadeTasks(16, {.result_bytes = 25 * mib})).app).empty());
  CHECK(found_in(MadeRun()
                     .shuffle(ordinary(16))
                     .fail("Job aborted due to stage failure: Total size of serialized results of 9 tasks "
                           "(1030.0 MiB) is bigger than spark.driver.maxResultSize")
                     .app) == "driver-memory critical");
  CHECK(found_in(with_peak_heap(MadeRun().shuffle(MadeTasks(16, {.ms = 40'000})).app, "driver", gib)) ==
        "driver-memory info");
}

}  // namespace skewscope::test
