// The rules about failed and repeated work: for each a hit, a near miss, and a lookalike that has another cause.
#include <doctest/doctest.h>

#include "analyzer/diagnosis/explain/failures.h"
#include "analyzer/model/text.h"
#include "tests/diagnosis/failure_tasks.h"
#include "tests/support/logs.h"

namespace skewscope::test {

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
    return found_in(MadeRun().shuffle(tasks).app);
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
