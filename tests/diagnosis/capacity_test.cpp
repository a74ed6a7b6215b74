// The slots that a stage really had, and clocks that cannot be trusted.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "analyzer/diagnosis/measure/run.h"
#include "analyzer/eventlog/build/clock.h"
#include "tests/diagnosis/made_run.h"
#include "tests/diagnosis/retime.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

constexpr std::int64_t eight_hours_ms = 28'800'000;

double last_stage_slots(const Application& app) { return Run(app).stages().back().slots; }

void shift_stage(StageAttempt& stage, std::int64_t by_ms) {
  stage.submitted_ms = stage.submitted_ms.value_or(0) + by_ms;
  stage.completed_ms = stage.completed_ms.value_or(0) + by_ms;
  retime_tasks(stage, [&](std::int64_t time_ms) { return time_ms + by_ms; });
}

bool has_stray_times(const Application& app) {
  return std::ranges::count(app.damage, DamageKind::stray_time, &Damage::kind) > 0;
}

}  // namespace

TEST_CASE("a replay waits for slots, and interrupts no task when they go") {
  const std::vector<double> task_ms(4, 10);
  CHECK(replay_tasks(task_ms, Slots{2, {{100, 0}}}) == 120);
  CHECK(replay_tasks(task_ms, Slots{1, {{5, 3}}}) == 20);
  CHECK(replay_tasks(task_ms, Slots{1, {{5, 3}}}.scaled(2)) == 10);
}

TEST_CASE("an idle executor that arrives at the end changes no loss and no fix") {
  Application app = load_run("null-key");
  const Finding before = finding_of(app, "hot-key");
  app.executors.push_back({.id = "99", .cores = 32, .added_ms = app.stages.back().completed_ms.value_or(0) - 50});
  const Finding after = finding_of(app, "hot-key");
  CHECK(real(after.lost_ms) == doctest::Approx(real(before.lost_ms)).epsilon(0.02));
  CHECK(code_of(after, "salt", "sql") == code_of(before, "salt", "sql"));
}

TEST_CASE("without executor events, slots come from the settings or else from the tasks") {
  Application app = MadeRun().scan(ordinary(16)).scan(ordinary(1)).app;
  for (Executor& executor : app.executors) executor = {.id = executor.id, .total_tasks = 4};
  CHECK(last_stage_slots(app) == 8);
  app.settings["spark.executor.cores"] = "5";
  CHECK(last_stage_slots(app) == 20);
}

TEST_CASE("a stage that ran more tasks at once than its executors declare had the slots that it used") {
  Application app = MadeRun().scan(ordinary(16)).app;
  for (Executor& executor : app.executors) executor.cores = 1;
  CHECK(last_stage_slots(app) == 8);
}

TEST_CASE("a task's CPUs and GPUs limit the slots") {
  Application app = MadeRun().scan(ordinary(1)).app;
  for (Executor& executor : app.executors) executor.cores = 16;
  app.settings["spark.task.cpus"] = "2";
  CHECK(last_stage_slots(app) == 32);
  app.profiles = {{.task_cpus = 1, .task_gpu_millionths = 250'000, .executor_gpus = 1}};
  CHECK(last_stage_slots(app) == 16);

  // A profile with executors of its own, and one that only shapes tasks.
  app.profiles.push_back({.id = 1, .task_cpus = 8});
  app.stages[0].resource_profile_id = 1;
  CHECK(last_stage_slots(app) == 8);
  app.executors[0].resource_profile_id = 1;
  CHECK(last_stage_slots(app) == 2);
}

TEST_CASE("a profile's GPUs are read from the log") {
  const Application app = edited_run(
      "null-key", {{R"("Task Resource Requests":{)", R"("Task Resource Requests":{"gpu":{"Amount":0.25},)"},
                   {R"("Executor Resource Requests":{)", R"("Executor Resource Requests":{"gpu":{"Amount":2},)"}});
  CHECK(app.profiles == std::vector<ResourceProfile>{{0, 1, 250'000, 2}});
}

TEST_CASE("slots that another job holds are not the stage's") {
  Application app = MadeRun().scan(MadeTasks(6, {.ms = 9000})).pause(-9000).scan(ordinary(2, {{.ms = 9000}})).app;
  CHECK(last_stage_slots(app) == 2);
  app.stages[1].job_ids = app.stages[0].job_ids;
  CHECK(last_stage_slots(app) == 8);
}

TEST_CASE("a stage that lies hours outside its run is damage, and keeps its part of the account") {
  Application app = load_run("null-key");
  const TimeAccount before = Run(app).account();
  check_clock(app, true);
  CHECK_FALSE(has_stray_times(app));

  shift_stage(app.stages.back(), eight_hours_ms);
  SUBCASE("with the run's end") { check_clock(app, true); }
  SUBCASE("without it") {
    app.end_ms += eight_hours_ms;
    check_clock(app, false);
  }
  CHECK(has_stray_times(app));
  const TimeAccount after = Run(app).account();
  CHECK(after.kinds.total() == doctest::Approx(before.kinds.total()).epsilon(0.01));
  CHECK(after.kinds[TimeKind::tail] == doctest::Approx(before.kinds[TimeKind::tail]).epsilon(0.01));
}

TEST_CASE("a clock that is set back leaves the run its length") {
  MadeRun run;
  run.app.start_ms = run.app.end_ms = 10 * eight_hours_ms;
  Application app = run.scan(ordinary(16)).scan(ordinary(24)).app;
  shift_stage(app.stages[1], -eight_hours_ms);
  app.jobs[1].submitted_ms = app.stages[1].submitted_ms;
  app.jobs[1].completed_ms = app.stages[1].completed_ms;
  app.end_ms -= eight_hours_ms;
  check_clock(app, true);
  CHECK(has_stray_times(app));
  CHECK(app.end_ms - app.start_ms == 5000);
  CHECK(Run(app).account().kinds[TimeKind::work] == 5000);
}

TEST_CASE("a start or end that cannot be true gives way to the run's other times") {
  const Application whole = load_run("null-key");
  for (const std::int64_t logged_ms : {whole.start_ms, whole.end_ms}) {
    for (const std::int64_t stray_ms : {std::int64_t{1}, 2 * logged_ms}) {
      const Application app = edited_run(
          "null-key", {{fmt::format(R"("Timestamp":{})", logged_ms), fmt::format(R"("Timestamp":{})", stray_ms)}});
      CHECK(has_stray_times(app));
      CHECK(real(app.end_ms - app.start_ms) == doctest::Approx(real(whole.end_ms - whole.start_ms)).epsilon(0.2));
    }
  }
}

}  // namespace skewscope::test
