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

Application all_dying(const TaskFailure& failure, Settings settings = {}) {
  MadeTasks tasks;
  for (int at = 0; at < 32; ++at) tasks.push_back(failing(at % 8, failure));
  Application app = MadeRun().shuffle(tasks).fail("stage failure").app;
  settings.merge(app.settings);
  app.settings = std::move(settings);
  return app;
}

Settings advice_for(const Application& app) { return finding_of(app, "executor-memory").fixes.at(0).settings; }

TaskFailure python_error(const std::string& last_line) {
  return {"ExceptionFailure", "org.apache.spark.api.python.PythonException",
          "Traceback (most recent call last):\n  File \"/app/score.py\", line 9, in score\n" + last_line};
}

}  // namespace

TEST_CASE("gc-pressure") {
  CHECK(found_in(MadeRun().shuffle(MadeTasks(16, {.ms = 60'000, .gc_ms = 18'000})).app) == "gc-pressure warning");
  CHECK(found_in(MadeRun().shuffle(MadeTasks(16, {.ms = 60'000, .gc_ms = 5000})).app).empty());
  CHECK(found_in(load_run("gc-pause")) == "gc critical");
}

TEST_CASE("executor-memory") {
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

TEST_CASE("the memory to raise is the one that ran out") {
  CHECK(advice_for(load_run("python-memory-error")) == Settings{{"spark.executor.pyspark.memory", "2g"}});
  CHECK(finding_of(load_run("python-memory-error"), "executor-memory").call_site == "score.py:9");
  CHECK(advice_for(all_dying(python_error("numpy._core._exceptions._ArrayMemoryError: Unable to allocate 9 GiB"))) ==
        Settings{{"spark.executor.memoryOverhead", "1g"}});
  const TaskFailure gpu = python_error("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB");
  CHECK(advice_for(all_dying(gpu)).empty());
  CHECK(advice_for(all_dying(gpu, {{"spark.task.resource.gpu.amount", "0.125"}})) ==
        Settings{{"spark.task.resource.gpu.amount", "0.25"}});
  const TaskFailure pool{"ExceptionFailure", "org.apache.spark.memory.SparkOutOfMemoryError",
                         "Unable to acquire 64 bytes"};
  CHECK(advice_for(all_dying(pool)) == Settings{{"spark.executor.memory", "8g"}});
  CHECK(advice_for(all_dying(pool, {{"spark.memory.offHeap.enabled", "true"}, {"spark.memory.offHeap.size", "3g"}})) ==
        Settings{{"spark.memory.offHeap.size", "6g"}});
  CHECK(advice_for(all_dying(pool, {{"spark.master", "local[4]"}})) == Settings{{"spark.driver.memory", "8g"}});
  CHECK(advice_for(all_dying(pool, {{"spark.databricks.clusterUsageTags.sparkVersion", "13.3.x"}})).empty());
  CHECK(
      advice_for(all_dying({"ExceptionFailure", "java.lang.OutOfMemoryError", "Requested array size exceeds VM limit"}))
          .empty());
}

TEST_CASE("the overhead to raise is the one that the cluster manager gave") {
  CHECK(advice_for(load_run("k8s-pyspark-oom")) == Settings{{"spark.executor.memoryOverhead", "16g"}});
  CHECK(found_in(load_run("k8s-pyspark-oom")) == "executor-memory warning");
  const auto overhead_for = [](Settings settings) {
    settings["spark.executor.memory"] = "10g";
    return advice_for(all_dying({"ExecutorLostFailure", "", "termination reason: OOMKilled"},
                                settings))["spark.executor.memoryOverhead"];
  };
  CHECK(overhead_for({}) == "2g");
  CHECK(overhead_for({{"spark.master", "k8s://a"}}) == "2g");
  CHECK(overhead_for({{"spark.master", "k8s://a"}, {"spark.kubernetes.resource.type", "python"}}) == "8g");
  CHECK(overhead_for({{"spark.executor.memoryOverheadFactor", "0.25"}}) == "5g");
  CHECK(overhead_for({{"spark.executor.memoryOverhead", "3072"}}) == "6g");
  CHECK(overhead_for({{"spark.executor.minMemoryOverhead", "2g"}}) == "4g");
  CHECK(overhead_for({{"spark.master", "spark://a:7077"}}).empty());
}

TEST_CASE("an error that only mentions memory is no memory death") {
  CHECK(found_in(load_run("yarn-segv")) == "lost-executor warning");
  CHECK(found_in(all_dying({"ExceptionFailure", "java.lang.OutOfMemoryError", "unable to create native thread"})) ==
        "failed-stage critical");
  CHECK(found_in(all_dying(python_error("RuntimeError: CUDA error: an illegal memory access"))) ==
        "failed-stage critical");
  CHECK(found_in(all_dying(python_error("KeyError: 'MemoryError'"))) == "failed-stage critical");
  CHECK(found_in(all_dying({"ExecutorLostFailure", "", "Command exited with code 137"})) == "lost-executor critical");
}

TEST_CASE("a broadcast that exhausts the driver is not the executors' fault") {
  Application app = MadeRun().scan(ordinary(16)).app;
  app.queries = {
      {.end_ms = app.end_ms, .error = "Not enough memory to build and broadcast the table to all worker nodes."}};
  CHECK(found_in(app) == "driver-memory critical");
  CHECK(finding_of(app, "driver-memory").fixes.at(0).settings == Settings{{"spark.driver.memory", "8g"}});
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
