// The time account: each kind on a run made for it, and what must hold for any run.
#include <doctest/doctest.h>

#include <random>

#include "analyzer/diagnosis/measure/run.h"
#include "analyzer/model/text.h"
#include "tests/diagnosis/made_run.h"
#include "tests/diagnosis/retime.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

using enum TimeKind;

TimeAccount account_of(const Application& app) { return Run(app).account(); }

// Every time in the run, of every kind of record.
void retime(Application& app, const std::function<std::int64_t(std::int64_t)>& to) {
  const auto move = [&](std::optional<std::int64_t>& time_ms) {
    time_ms = time_ms ? std::optional(to(*time_ms)) : std::nullopt;
  };
  app.start_ms = to(app.start_ms);
  app.end_ms = to(app.end_ms);
  for (Executor& executor : app.executors) {
    executor.added_ms = to(executor.added_ms);
    move(executor.removed_ms);
  }
  for (Job& job : app.jobs) {
    move(job.submitted_ms);
    move(job.completed_ms);
  }
  for (StageAttempt& stage : app.stages) {
    move(stage.submitted_ms);
    move(stage.completed_ms);
    retime_tasks(stage, to);
  }
}

// Stages of any shape, with failures and pauses. Some overlap, and executors come and go.
Application random_run(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned bound) { return static_cast<int>(random() % bound); };
  MadeRun run(1 + below(6));
  for (int stages = 1 + below(6); stages > 0; --stages) {
    MadeTasks tasks(static_cast<std::size_t>(1 + below(40)));
    for (MadeTask& task : tasks) {
      task.ms = 1 + below(below(10) == 0 ? 30'000 : 2000);
      if (below(15) == 0) task.status = TaskStatus::killed;
    }
    run.pause(below(3000)).scan(tasks);
    if (below(4) == 0) run.pause(-below(static_cast<unsigned>(run.app.end_ms - *run.app.stages.back().submitted_ms)));
  }
  for (const StageAttempt& stage : run.app.stages) run.app.end_ms = std::max(run.app.end_ms, *stage.completed_ms);
  const auto any_time = [&] {
    return run.app.start_ms + below(static_cast<unsigned>(run.app.end_ms - run.app.start_ms));
  };
  for (int more = below(3); more > 0; --more)
    run.app.executors.push_back({.id = "extra", .cores = 4, .added_ms = any_time(), .removed_ms = any_time()});
  return std::move(run.pause(below(1000)).app);
}

void check_adds_up(const Application& app) {
  const TimeAccount account = account_of(app);
  CHECK(account.kinds.total() == real(app.end_ms - app.start_ms));
  CHECK(account.driver.total() == account.kinds[driver]);
  CHECK(account.work.total() == account.kinds[work]);
  CHECK(std::ranges::min(account.kinds.ms) >= 0);
  CHECK(std::ranges::min(account.work.ms) >= 0);
  // The stages' parts add up before any rounding, so the total above is not merely forced.
  TimeByKind of_stages;
  for (const StageTime& stage : account.stages) of_stages += stage.kinds;
  CHECK(std::abs(of_stages.total() + account.kinds[driver] - account.kinds.total()) < 0.01);
}

}  // namespace

TEST_CASE("full waves are all work, and pauses are the driver's") {
  const TimeAccount account = account_of(MadeRun().pause(3000).scan(ordinary(16)).pause(500).scan(ordinary(8)).app);
  CHECK(account.kinds[work] == 3000);
  CHECK(account.driver[DriverPhase::start_up] == 3000);
  CHECK(account.driver[DriverPhase::between_actions] == 500);
  CHECK(account.of_stage(0).core_ms == 16'000);
  CHECK(account.held_core_ms == 8 * 6500);
  CHECK(account.top_stages.front().stage_id == 0);
}

TEST_CASE("idle slots are a tail only behind a task that outlasts the median") {
  const TimeAccount straggler = account_of(MadeRun().scan(ordinary(8, {{.ms = 9000}})).app);
  CHECK(straggler.of_stage(0).kinds[tail] == doctest::Approx(7000));
  CHECK(straggler.kinds[few_tasks] == 0);
  const TimeAccount last_wave = account_of(MadeRun().scan(ordinary(10)).app);
  CHECK(last_wave.kinds[few_tasks] == 750);
  CHECK(last_wave.kinds[tail] == 0);
}

TEST_CASE("tasks that wait beside idle cores are queued, and without executors they wait for those") {
  CHECK(account_of(MadeRun().scan(MadeTasks(40, {.executor = 0})).app).kinds[queued] ==
        doctest::Approx(14'250).epsilon(0.01));

  Application late = MadeRun().pause(60'000).scan(ordinary(8)).app;
  late.stages[0].submitted_ms = late.start_ms;
  for (Executor& executor : late.executors) executor.added_ms += 60'000;
  CHECK(account_of(late).of_stage(0).kinds[executor_wait] == 60'000);
}

TEST_CASE("failed tasks and second runs of a task are thrown-away work") {
  CHECK(account_of(MadeRun().scan(ordinary(8, {{.partition = 0, .status = TaskStatus::killed}})).app).kinds[wasted] ==
        125);
  CHECK(account_of(MadeRun().scan(ordinary(8, {{.partition = 0}, {.partition = 1}})).app).kinds[wasted] == 250);
  CHECK(account_of(load_run("executor-lost")).kinds[wasted] > 0);
  CHECK(account_of(load_run("even-join")).kinds[wasted] == 0);
}

TEST_CASE("slots whose tasks the log lacks are not called idle") {
  Application app = MadeRun().scan(ordinary(2)).app;
  app.stages[0].num_tasks = 8;
  const TimeAccount account = account_of(app);
  CHECK(account.kinds[work] == 1000);
  CHECK(account.work[Resource::unknown] == 750);
}

TEST_CASE("work splits by resource, and what a spill hides is unknown") {
  const TimeAccount plain = account_of(MadeRun().scan(MadeTasks(8, {.gc_ms = 200})).app);
  CHECK(plain.work[Resource::gc] == 200);
  CHECK(plain.work[Resource::waiting] == 800);
  CHECK(account_of(MadeRun().scan(MadeTasks(8, {.gc_ms = 200, .spill_bytes = 1})).app).work[Resource::unknown] == 800);
}

TEST_CASE("the driver's time inside a query is planning before its last stage, and commit after") {
  Application app = MadeRun().pause(5000).scan(ordinary(8)).pause(900).app;
  app.queries.push_back({.start_ms = app.start_ms + 1000, .end_ms = app.end_ms - 200});
  app.stages[0].query_id = app.jobs[0].query_id = 0;
  const TimeAccount account = account_of(app);
  CHECK(account.driver.ms == std::array<double, 4>{1000, 4000, 700, 200});
  CHECK(account.top_queries.front().ms == 5700);
}

TEST_CASE("the account names the query, stage and operator that took most") {
  const TimeAccount account = account_of(load_run("null-key"));
  CHECK(account.top_stages.front().stage_id == 6);
  CHECK(account.top_queries.front().query_id == 2);
  CHECK(contains(account.top_operators.front().label, "left join"));
}

TEST_CASE("the account of any run adds up") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    check_adds_up(random_run(seed));
  }
  for (const char* name : {"hot-key-out-of-memory", "streaming", "null-key-spark24"}) check_adds_up(load_run(name));
}

TEST_CASE("thousands of stages side by side take a bounded number of pieces, and still add up") {
  MadeRun run(8);
  for (int stage = 0; stage < 1500; ++stage) run.scan({{.ms = 5000}}).pause(-4999);
  const Application& app = run.pause(4999).app;
  check_adds_up(app);
  const Activity activity(app);
  CHECK(activity.pieces_of(app.stages.front()).size() < activity.cuts_ms().size() / 5);
  CHECK(account_of(app).used_core_ms == doctest::Approx(1500 * 5000));
}

TEST_CASE("an executor that arrives as the run ends changes neither the account nor the slots") {
  constexpr double late_ms = 5;
  for (unsigned seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    Application app = random_run(seed);
    const TimeAccount before = account_of(app);
    const double slots = Run(app).stages().front().slots;
    app.executors.push_back({.id = "idle", .cores = 32, .added_ms = app.end_ms - rounded(late_ms)});
    const TimeAccount after = account_of(app);
    for (std::size_t at = 0; at < before.kinds.ms.size(); ++at)
      CHECK(std::abs(after.kinds.ms.at(at) - before.kinds.ms.at(at)) <= 2 * late_ms);
    CHECK(Run(app).stages().front().slots == slots);
  }
}

TEST_CASE("a run a thousand times as long has a thousand times the account") {
  for (unsigned seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    Application app = random_run(seed);
    const TimeAccount before = account_of(app);
    retime(app, [](std::int64_t time_ms) { return 1000 * time_ms; });
    const TimeAccount after = account_of(app);
    for (std::size_t at = 0; at < before.kinds.ms.size(); ++at)
      CHECK(std::abs((after.kinds.ms.at(at) / 1000) - before.kinds.ms.at(at)) <= 1.01);
  }
}

TEST_CASE("a run without a warning says where its time went, and is not cleared while much of it is idle") {
  const Analysis busy = analyze(MadeRun().pause(1000).scan(ordinary(32)).app);
  CHECK(busy.verdict == "No skew or other finding in 1 stage. Of its 5.0 s, 80% went to work and 20% to the driver.");
  CHECK_FALSE(busy.unexplained);

  Application notebook = MadeRun().scan(ordinary(32)).pause(96'000).app;
  notebook.name = "Spark shell";
  const Analysis idle = analyze(notebook);
  CHECK(idle.verdict.ends_with(
      "but only 4% of its 1 min 40 s was work: 1 min 36 s went to the driver, above all to time between actions."));
  CHECK(idle.unexplained.value_or(UnexplainedTime()).ms == 96'000);

  notebook.damage = {{DamageKind::compacted, 1, ""}};
  CHECK(analyze(notebook).verdict.ends_with("but the log lacks a part of the run."));
}

}  // namespace skewscope::test
