// For each rule beyond the causes: a hit, a near miss, and a lookalike that has another cause.
#include <doctest/doctest.h>

#include "analyzer/diagnosis/explain/failures.h"
#include "analyzer/diagnosis/rule.h"
#include "analyzer/model/text.h"
#include "tests/diagnosis/made_run.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

std::string for_stage(const MadeTasks& tasks, int executors = 4) {
  return found_in(MadeRun(executors).shuffle(tasks).app);
}

Application with_peak_heap(Application app, const std::string& executor_id, double bytes) {
  app.executors.push_back({.id = executor_id});
  app.executors.back().peaks.values.at(0) = rounded(bytes);
  app.settings["spark.executor.memory"] = app.settings["spark.driver.memory"] = "32g";
  return app;
}

MadeTask failing(int partition, TaskFailure failure, double ms = 1000) {
  return {.ms = ms, .partition = partition, .status = TaskStatus::failed, .failure = std::move(failure)};
}

}  // namespace

TEST_CASE("every rule has a page with each of its parts, and its options") {
  for (const Rule& rule : all_rules()) {
    INFO(std::string(rule.id));
    const std::string page = page_of(rule);
    CHECK(page.starts_with("# " + std::string(rule.id) + "\n"));
    for (const char* part : {"## Why it matters", "## Evidence", "## Fix", "## When to ignore it"})
      CHECK(contains(page, part));
    for (const RuleOption& option : rule.options) CHECK(contains(page, option.name));
  }
}

TEST_CASE("gc-pressure") {
  CHECK(for_stage(MadeTasks(16, {.ms = 60'000, .gc_ms = 18'000})) == "gc-pressure warning");
  CHECK(for_stage(MadeTasks(16, {.ms = 60'000, .gc_ms = 5000})).empty());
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
  CHECK(for_stage(MadeTasks(16, {.result_bytes = 40 * mib})) == "driver-memory warning");
  CHECK(for_stage(MadeTasks(16, {.result_bytes = 25 * mib})).empty());
  CHECK(found_in(MadeRun()
                     .shuffle(ordinary(16))
                     .fail("Job aborted due to stage failure: Total size of serialized results of 9 tasks "
                           "(1030.0 MiB) is bigger than spark.driver.maxResultSize")
                     .app) == "driver-memory critical");
  CHECK(found_in(with_peak_heap(MadeRun().shuffle(MadeTasks(16, {.ms = 40'000})).app, "driver", gib)) ==
        "driver-memory info");
}

TEST_CASE("missed-broadcast") {
  const auto join_with = [](double small_bytes, const char* join_type) {
    Application app = edited_run("even-join", {{"], Inner", std::string("], ") + join_type}});
    set_sql_metric(app, "Exchange", 0, "data size", 40 * gib);
    set_sql_metric(app, "Exchange", 1, "data size", small_bytes);
    set_sql_metric(app, "Sort", 1, "sort time", 45'000);
    return app;
  };
  const Finding finding = finding_of(join_with(30 * mib, "Inner"), "missed-broadcast");
  CHECK(contains(code_of(finding, "broadcast", "pyspark"), ".join(F.broadcast(customers_df)"));
  CHECK(found_in(join_with(210 * mib, "Inner")).empty());
  CHECK(found_in(join_with(30 * mib, "RightOuter")).empty());
}

TEST_CASE("large-broadcast") {
  const auto broadcasting = [](double bytes) {
    Application app = load_run("small-dimension-broadcast");
    set_sql_metric(app, "BroadcastExchange", 0, "data size", bytes);
    return found_in(app);
  };
  CHECK(broadcasting(3 * gib) == "large-broadcast critical");
  CHECK(broadcasting(900 * mib).empty());
  // As large, but shuffled.
  Application shuffled = load_run("even-join");
  set_sql_metric(shuffled, "Exchange", 1, "data size", 3 * gib);
  CHECK(found_in(shuffled).empty());
}

TEST_CASE("nested-loop-join") {
  Application app = load_run("nested-loop-join");
  CHECK(contains(finding_of(app, "nested-loop-join").title, "6,000,000,000 pairs"));
  set_sql_metric(app, "BroadcastExchange", 0, "number of output rows", 45);
  CHECK(found_in(app).empty());
  // As many pairs, but against a single total.
  set_sql_metric(app, "BroadcastExchange", 0, "number of output rows", 1);
  set_sql_metric(app, "Filter", 0, "number of output rows", 6e9);
  CHECK(found_in(app).empty());
}

TEST_CASE("small-files-read and small-files-written") {
  const Application& app = load_run("small-files");
  CHECK(found_in(app) == "small-files-written warning, small-files-read warning");
  CHECK(finding_of(app, "small-files-written").fixes.at(0).title.starts_with("Repartition by the table's partition"));
  CHECK(found_in(app, "[rules.small-files-written]\nmin_files = 2001\n[rules.small-files-read]\nmin_files = 2001")
            .empty());
  // As many files, of a good size.
  Application large = app;
  for (Query& query : large.queries) {
    for (SqlMetricValue& value : query.metric_values) value.total *= value.total > 1'000'000 ? 100'000 : 1;
  }
  CHECK_FALSE(contains(found_in(large), "small-files"));
}

TEST_CASE("retry-waste") {
  const auto flaky = [](double ms) {
    MadeTasks tasks;
    for (int at = 0; at < 16; ++at)
      tasks.push_back(failing(at, {"ExceptionFailure", "java.net.SocketTimeoutException", "Read timed out"}, ms));
    for (int at = 0; at < 16; ++at) tasks.push_back({.ms = 20'000, .partition = at});
    return MadeRun().shuffle(tasks).app;
  };
  CHECK(finding_of(flaky(15'000), "retry-waste").evidence.at(0) ==
        "16 tasks failed with `java.net.SocketTimeoutException: Read timed out`.");
  CHECK(found_in(flaky(1000)).empty());
  CHECK(found_in(load_run("executor-lost")) == "lost-executor warning");
}

TEST_CASE("speculation-waste") {
  const auto with_killed = [](double ms, bool is_copy) {
    MadeTasks tasks = ordinary(32);
    for (int at = 0; at < 8; ++at)
      tasks.push_back({.ms = ms,
                       .partition = at,
                       .speculative = is_copy,
                       .status = TaskStatus::killed,
                       .failure = {"TaskKilled", "", "another attempt succeeded"}});
    return for_stage(tasks);
  };
  CHECK(with_killed(900, true) == "speculation-waste info");
  CHECK(with_killed(150, true).empty());
  // The copies won, and the first tries were killed.
  CHECK(with_killed(900, false).empty());
}

TEST_CASE("failed-stage") {
  const TaskFailure fetch{"FetchFailed", "", "org.apache.spark.shuffle.FetchFailedException"};
  const TaskFailure real_error{"ExceptionFailure", "org.apache.spark.SparkException",
                               "[TASK_WRITE_FAILED]\n\tat a.B(B.java:1)\nCaused by: java.io.IOException: No space left "
                               "on device\n\tat c.D(D.java:2)"};
  MadeRun run;
  run.shuffle(ordinary(16, {failing(13, fetch), failing(14, fetch), failing(15, real_error)}))
      .fail("Job aborted due to stage failure");
  CHECK(analyze(run.app).verdict ==
        "The run failed. Stage 1, `step at job.py:1`, failed with `java.io.IOException: No space left on device`.");
  CHECK(found_in(run.pause(10).scan(ordinary(8)).app) == "failed-stage warning");
  const Application cancelled = MadeRun().shuffle(ordinary(16)).fail("Job 1 cancelled part of cancelled job group").app;
  CHECK(found_in(cancelled).empty());
  CHECK(outcome_of(cancelled) == RunOutcome::succeeded);
}

TEST_CASE("lost-executor") {
  const auto removed_for = [](const char* reason, double before_end_ms) {
    Application app = MadeRun().shuffle(ordinary(32)).app;
    app.executors[0].removed_ms = app.end_ms - rounded(before_end_ms);
    app.executors[0].remove_reason = reason;
    return found_in(app);
  };
  CHECK(contains(finding_of(load_run("executor-lost"), "lost-executor").title, "`Command exited with code 137`"));
  CHECK(removed_for("worker lost", 2000) == "lost-executor info");
  CHECK(removed_for("worker lost", -2000).empty());
  CHECK(removed_for("Executor killed by driver.", 2000).empty());
}

TEST_CASE("the root of an error") {
  CHECK(root_error(
            "Traceback (most recent call last):\n  File \"a.py\", line 1\n    f()\nKeyError: 'id'\n\n\tat org.X") ==
        "KeyError: 'id'");
  CHECK(root_error(
            "Job aborted due to stage failure: Task 0 failed 4 times, most recent failure: Lost task 0.3 in stage 5.0 "
            "(TID 19) (node executor 1): java.lang.ArithmeticException: overflow\n\tat x") ==
        "java.lang.ArithmeticException: overflow");
  CHECK(is_memory_kill("Command exited with code 52"));
  CHECK_FALSE(is_memory_kill("Command exited with code 520"));
}

}  // namespace skewscope::test
