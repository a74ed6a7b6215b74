// For each rule about idle executors: a hit, a near miss, and a lookalike that has another cause.
#include <doctest/doctest.h>

#include "analyzer/model/text.h"
#include "tests/diagnosis/made_run.h"
#include "tests/diagnosis/retime.h"
#include "tests/support/logs.h"

namespace skewscope::test {

namespace {

// The last stage's tasks start only after a wait.
void delay_last_stage(Application& app, std::int64_t wait_ms) {
  retime_tasks(app.stages.back(), [&](std::int64_t ms) { return ms + wait_ms; });
  app.stages.back().completed_ms = app.jobs.back().completed_ms = app.end_ms += wait_ms;
}

Application with_late_executors(std::int64_t wait_ms) {
  Application app = MadeRun().scan(MadeTasks(8, {.ms = 60'000})).app;
  delay_last_stage(app, wait_ms);
  for (Executor& executor : app.executors) executor.added_ms += wait_ms;
  return app;
}

}  // namespace

TEST_CASE("executor-wait") {
  CHECK(found_in(load_run("executors-come-late")) == "executor-wait critical");
  CHECK(contains(finding_of(load_run("executors-never-come"), "executor-wait").title, "and none came"));
  CHECK(found_in(with_late_executors(70'000)) == "executor-wait warning");
  CHECK(found_in(with_late_executors(15'000)).empty());
  // As late, but no stage was waiting.
  Application unwanted = with_late_executors(70'000);
  unwanted.stages.back().submitted_ms = unwanted.jobs.back().submitted_ms = unwanted.start_ms + 70'000;
  CHECK(found_in(unwanted).empty());

  Application scaling = with_late_executors(70'000);
  scaling.settings["spark.dynamicAllocation.enabled"] = "true";
  CHECK(finding_of(scaling, "executor-wait").fixes.at(0).settings ==
        Settings{{"spark.dynamicAllocation.initialExecutors", "4"}});
  scaling.settings["spark.dynamicAllocation.initialExecutors"] = "4";
  CHECK(fix_kinds(finding_of(scaling, "executor-wait")) == "find-capacity");
}

TEST_CASE("executor-wait midway") {
  MadeRun run(8);
  MadeTasks first;
  MadeTasks second;
  for (int at = 0; at < 8; ++at) {
    first.push_back({.ms = 60'000, .executor = at % 4});
    second.push_back({.ms = 60'000, .executor = 4 + (at % 4)});
  }
  Application app = run.scan(first).pause(1000).scan(second).app;
  delay_last_stage(app, 90'000);
  app.settings["spark.dynamicAllocation.enabled"] = "true";
  for (std::size_t at = 0; at < 4; ++at) {
    app.executors[at].removed_ms = app.start_ms + 60'500;
    app.executors[at].remove_reason = "Executor killed by driver.";
    app.executors[at + 4].added_ms = app.start_ms + 151'000;
  }
  CHECK(found_in(app) == "executor-wait warning");
  CHECK(finding_of(app, "executor-wait").fixes.at(0).settings ==
        Settings{{"spark.dynamicAllocation.minExecutors", "4"}});
}

TEST_CASE("executor-wait on too few") {
  // One executor works alone for ten minutes, and then three more join it.
  MadeTasks tasks(20, {.ms = 60'000, .executor = 0});
  Application app = MadeRun().scan(tasks).app;
  const std::int64_t joined_ms = app.end_ms;
  for (int at = 0; at < 8; ++at) {
    TaskRow row;
    row[TaskField::task_id] = row[TaskField::index] = row[TaskField::partition_id] = 20 + at;
    row[TaskField::launch_ms] = joined_ms;
    row[TaskField::duration_ms] = 60'000;
    row[TaskField::executor] = at % 4;
    row[TaskField::failure] = -1;
    app.stages.back().tasks.push_back(row);
  }
  app.stages.back().num_tasks = app.stages.back().complete_tasks = 28;
  app.stages.back().completed_ms = app.jobs.back().completed_ms = app.end_ms += 60'000;
  for (std::size_t at = 1; at < 4; ++at) app.executors[at].added_ms = joined_ms;
  const Finding finding = finding_of(app, "executor-wait");
  CHECK(finding.lost_ms == 450'000);
  CHECK(contains(finding.title, "for more executors"));
}

TEST_CASE("queued-tasks") {
  const Application& local = load_run("locality-wait");
  CHECK(found_in(local) == "queued-tasks critical");
  CHECK(finding_of(local, "queued-tasks").fixes.at(0).settings == Settings{{"spark.locality.wait", "0s"}});
  CHECK_FALSE(contains(found_in(local, "[rules.queued-tasks]\nenabled = false"), "idle-cores"));
  Application no_wait = local;
  no_wait.settings["spark.locality.wait"] = "0s";
  CHECK(fix_kinds(finding_of(no_wait, "queued-tasks")) == "inspect-scheduler");

  const auto on_first = [](int executors) {
    MadeTasks tasks;
    for (int at = 0; at < 56; ++at) tasks.push_back({.ms = 10'000, .executor = at % executors});
    return found_in(MadeRun(8).scan(tasks).app);
  };
  CHECK(on_first(4) == "queued-tasks warning");
  CHECK(on_first(7).empty());
  // Tasks queue, but no core is idle.
  CHECK(found_in(MadeRun().scan(MadeTasks(56, {.ms = 10'000})).app).empty());
}

TEST_CASE("queued-tasks for a share of a GPU") {
  Application app = MadeRun().scan(MadeTasks(56, {.ms = 10'000})).app;
  for (Executor& executor : app.executors) executor.cores = 6;
  app.settings["spark.executor.resource.gpu.amount"] = "1";
  app.settings["spark.task.resource.gpu.amount"] = "0.5";
  CHECK(found_in(app) == "queued-tasks warning");
  CHECK(finding_of(app, "queued-tasks").fixes.at(0).settings == Settings{{"spark.task.resource.gpu.amount", "0.1666"}});
}

TEST_CASE("driver-time by phase") {
  Application planning = load_run("planning-before-first-stage");
  CHECK(fix_kinds(finding_of(planning, "driver-time")) == "list-less");
  // A notebook is idle only between its queries.
  planning.name = "Spark shell";
  CHECK(finding_of(planning, "driver-time").severity == Severity::warning);

  Application commit = load_run("one-big-gzip");
  commit.queries.back().end_ms = commit.end_ms += 300'000;
  CHECK(fix_kinds(finding_of(commit, "driver-time")) == "commit-faster");

  const MadeTasks hours(8, {.ms = 2 * ms_per_hour});
  CHECK(found_in(MadeRun().scan(hours).pause(600'000).scan(hours).app) == "driver-time warning");
  CHECK(found_in(MadeRun().scan(hours).pause(590'000).scan(hours).app).empty());
  CHECK(fix_kinds(finding_of(MadeRun().pause(700'000).scan(hours).app, "driver-time")) == "start-later");
  CHECK(found_in(MadeRun().pause(70'000).scan(ordinary(8)).app).empty());
}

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
    for (int stage = 0; stage < 30; ++stage) run.scan(MadeTasks(tasks, {.ms = 6000}));
    return found_in(run.app);
  };
  CHECK(short_stages(6) == "idle-cores info");
  CHECK(short_stages(11).empty());
  CHECK(found_in(MadeRun(16).shuffle(ordinary(32, {{.ms = 200'000, .rows = 1e7}})).app) == "hot-key critical");
}

}  // namespace skewscope::test
