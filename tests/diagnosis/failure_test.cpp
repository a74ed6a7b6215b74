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
  const TaskFailure real_error{
      "ExceptionFailure", "org.apache.spark.SparkException",
      "[TASK_WRITE_FAILED]\n\tat org.apache.B(B.java:1)\nCaused by: java.io.IOException: No space left "
      "on device\n\tat java.io.D(D.java:2)"};
  MadeRun run;
  run.shuffle(ordinary(16, {failing(13, fetch), failing(14, fetch), failing(15, real_error)}))
      .fail("Job aborted due to stage failure");
  CHECK(analyze(run.app).verdict ==
        "The run failed. Stage 1, `step at job.py:1`, failed with `java.io.IOException: No space left on device`.");
  CHECK(fix_kinds(finding_of(run.app, "failed-stage")) == "disk");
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

TEST_CASE("a failure is told with its line of code and Spark's whole suggestion") {
  const Finding cast = finding_of(load_run("ansi-cast"), "failed-stage");
  CHECK(cast.call_site == "job.py:6");
  CHECK(cast.fixes.at(0).explanation.ends_with("Use 'try_cast' to tolerate malformed input and return NULL instead.`"));
  const Finding python = finding_of(load_run("python-exception"), "failed-stage");
  CHECK(python.call_site == "job.py:8");
  CHECK(contains(python.title, "IndexError"));
  CHECK(python.fixes.empty());
}

TEST_CASE("the error that aborted a stage leads, though another was commoner") {
  const TaskFailure flaky{"ExceptionFailure", "java.io.IOException", "java.io.IOException: reset\n\tat x"};
  const TaskFailure fatal{"ExceptionFailure", "java.lang.ArithmeticException",
                          "java.lang.ArithmeticException: overflow\n\tat x"};
  MadeRun run;
  run.shuffle(ordinary(16, {failing(13, flaky), failing(14, flaky), failing(15, fatal)}))
      .fail("Job aborted due to stage failure: Lost task 15.3 in stage 1.0 (TID 9) (node executor 1): " +
            fatal.message);
  CHECK(contains(finding_of(run.app, "failed-stage").title, "overflow"));
}

TEST_CASE("an executor that took work with it was lost, whatever removed it") {
  const auto losing = [](const std::string& reason, bool takes_tasks, double other_ms = 1000) {
    MadeTasks tasks = ordinary(32, {}, {.ms = other_ms});
    MadeTask lost = failing(0, {"ExecutorLostFailure", "", reason}, 900);
    lost.executor = 0;
    if (takes_tasks) tasks.insert(tasks.begin(), lost);
    for (std::size_t at = 1; at < tasks.size(); ++at) tasks[at].partition = static_cast<int>(at) - 1;
    Application app = MadeRun().shuffle(tasks).app;
    app.executors[0].removed_ms = app.start_ms + 1000;
    app.executors[0].remove_reason = reason;
    return app;
  };
  CHECK(found_in(load_run("k8s-deleted")) == "lost-executor warning");
  CHECK(found_in(losing("Executor decommission: spot instance preemption", true)) == "lost-executor warning");
  CHECK(found_in(losing("Executor decommission: spot instance preemption", false)).empty());
  CHECK(found_in(losing("Executor decommission: spot instance preemption", true, 60'000)) == "lost-executor info");
  CHECK(found_in(losing("Executor killed by driver.", true)) == "lost-executor info");

  const Application evicted = losing(
      "\nThe executor with id 0 exited with exit code 137(SIGKILL, possible container OOM).\n\n"
      "The API gave the following brief reason: Evicted\n"
      "The API gave the following message: The node was low on resource: ephemeral-storage.\n",
      true);
  CHECK(found_in(evicted) == "lost-executor warning");
  CHECK(contains(finding_of(evicted, "lost-executor").title, "ephemeral-storage"));
  CHECK(fix_kinds(finding_of(evicted, "lost-executor")) == "disk");
}

TEST_CASE("all that follows from a lost executor is its finding's") {
  const Finding finding = finding_of(load_run("executor-lost"), "lost-executor");
  // Two were running, seven could not fetch, and two map tasks were repeated.
  CHECK(finding.evidence.at(1) == "11 tasks failed or had to run again.");
  CHECK_FALSE(finding.stage.has_value());
}

TEST_CASE("a map stage that runs again under a new id shows who took its output") {
  MadeRun run;
  run.shuffle(ordinary(16, {failing(15, {"FetchFailed", "", "FetchFailedException"})})).fail("FetchFailedException");
  run.app.jobs[1].status = JobStatus::succeeded;
  run.app.jobs[1].error.clear();
  run.app.executors[0].removed_ms = run.app.end_ms;
  run.app.executors[0].remove_reason = "Executor decommission.";
  run.scan(MadeTasks(2, {.rows_out = 100, .executor = 1}));
  run.app.stages[2].job_ids = {1};
  const auto redone = [&] { return finding_of(run.app, "lost-executor").evidence.at(1); };
  CHECK(redone() == "1 task failed or had to run again.");
  run.app.stages[2].rdds = run.app.stages[0].rdds;
  CHECK(redone() == "3 tasks failed or had to run again.");
}

TEST_CASE("a stage that fails for its lost executors is one finding") {
  MadeTasks tasks = ordinary(16);
  for (int at = 0; at < 4; ++at)
    tasks.push_back(failing(15, {"ExecutorLostFailure", "", "Executor heartbeat timed out after 120000 ms"}));
  const Application app = MadeRun().shuffle(tasks).fail("Job aborted due to stage failure").app;
  CHECK(found_in(app) == "lost-executor critical");
  CHECK(fix_kinds(finding_of(app, "lost-executor")) == "heartbeat");
}

TEST_CASE("excluded executors and nodes are shown") {
  Application app = MadeRun().shuffle(ordinary(32)).app;
  app.exclusions = {{.name = "2"}, {.name = "2"}, {.is_node = true, .name = "node-2"}};
  CHECK(found_in(app) == "lost-executor info");
  CHECK(finding_of(app, "lost-executor").title ==
        "Spark excluded executor `2` and node `node-2` after tasks failed there.");
}

TEST_CASE("the parts of an error") {
  const ErrorParts wrapped = parts_of_error(
      "org.apache.spark.SparkUpgradeException: [INCONSISTENT] You may get a different result:\n"
      "Fail to parse '1/2'. You can set \"spark.sql.legacy.timeParserPolicy\" to \"LEGACY\".\n\tat a.B(B.java:1)\n"
      "Caused by: java.time.DateTimeException: Text '1/2' could not be parsed. Use of it is wrong\n\tat c.D(D.java:2)");
  CHECK(wrapped.root == "java.time.DateTimeException: Text '1/2' could not be parsed. Use of it is wrong");
  CHECK(wrapped.wrapper.ends_with("Fail to parse '1/2'."));
  CHECK(wrapped.suggestion.starts_with("You can set"));
  CHECK(parts_of_error("[DIVIDE_BY_ZERO] Zero.\n== SQL (line 1, position 8) ==\nSELECT a / b FROM t\n       ^^^^^\n")
            .sql == "a / b");
  CHECK(
      root_error("Traceback (most recent call last):\n  File \"a.py\", line 1\npy4j.protocol.Py4JJavaError: An error\n"
                 ": org.apache.spark.SparkException: x\n\tat y\nCaused by: java.io.IOException: gone") ==
      "java.io.IOException: gone");
}

TEST_CASE("the root of an error") {
  CHECK(root_error(
            "Traceback (most recent call last):\n  File \"a.py\", line 1\n    f()\nKeyError: 'id'\n\n\tat org.X") ==
        "KeyError: 'id'");
  CHECK(root_error(
            "Job aborted due to stage failure: Task 0 failed 4 times, most recent failure: Lost task 0.3 in stage 5.0 "
            "(TID 19) (node executor 1): java.lang.ArithmeticException: overflow\n\tat x") ==
        "java.lang.ArithmeticException: overflow");
  CHECK(exit_in("Command exited with code 52").kind == ExitKind::memory);
  CHECK(exit_in("Command exited with code 520").kind == ExitKind::unknown);
}

}  // namespace skewscope::test
