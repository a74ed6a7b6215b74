// For each cause: a hit, a near miss, and a lookalike that has another cause.
#include <doctest/doctest.h>

#include "analyzer/diagnosis/stage_profile.h"
#include "analyzer/history/dashboard_rows.h"
#include "analyzer/model/text.h"
#include "tests/diagnosis/made_run.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

std::string in_shuffle(const MadeTasks& tasks) { return found_in(MadeRun().shuffle(tasks).app); }
std::string in_scan(const MadeTasks& tasks) { return found_in(MadeRun().scan(tasks).app); }

MadeTask killed_with(const std::string& reason, double rows = 50'000) {
  return {.ms = 4000,
          .rows = rows,
          .partition = 31,
          .status = TaskStatus::failed,
          .failure = {"ExecutorLostFailure", "", reason}};
}

}  // namespace

TEST_CASE("hot-key") {
  CHECK(in_shuffle(ordinary(32, {{.ms = 20'000, .rows = 1e6}})) == "hot-key critical");
  // Twenty times the rows, but the stage hardly waits for them.
  CHECK(in_shuffle(ordinary(32, {{.ms = 1400, .rows = 1e6}})) == "hot-key info");
  CHECK(in_shuffle(ordinary(32, {{.ms = 900, .rows = 1e6}}, {.ms = 30})) == "hot-key info");
  // As slow, but twice the rows cannot explain it.
  CHECK(in_shuffle(ordinary(32, {{.ms = 20'000, .rows = 110'000}})) == "slow-task critical");
  // As slow and as large, but another as large was quick.
  CHECK(in_shuffle(ordinary(32, {{.rows = 3e5}, {.ms = 20'000, .rows = 3e5}})) == "slow-task critical");
}

TEST_CASE("a hot key's spill and GC are its evidence") {
  const Application app =
      MadeRun().shuffle(ordinary(32, {{.ms = 90'000, .rows = 1e6, .gc_ms = 50'000, .spill_bytes = 2 * gib}})).app;
  CHECK(found_in(app) == "hot-key critical");
  CHECK(finding_of(app, "hot-key").evidence.at(2) == "It spilled 2.0 GiB from memory, 2.0 GiB on disk.");
}

TEST_CASE("a running task is judged by what the map stage wrote") {
  CHECK(in_shuffle(ordinary(32, {{.ms = 20'000, .rows = 1e6, .status = TaskStatus::running}})) == "hot-key critical");
  CHECK(in_shuffle(ordinary(32, {{.ms = 20'000, .status = TaskStatus::running}})) == "slow-task critical");
}

TEST_CASE("a partition that keeps killing its container is a hot key") {
  for (const char* reason :
       {"Container killed by YARN for exceeding physical memory limits. 5.5 GB of 5.5 GB used.",
        "The executor with id 7 exited with exit code 137(SIGKILL, possible container OOM). reason: OOMKilled",
        "Container marked as failed. Exit status: 143. Diagnostics: Killed by external signal"}) {
    INFO(reason);
    const Application app =
        MadeRun().shuffle(ordinary(35, MadeTasks(4, killed_with(reason, 2e6)))).fail("stage failure").app;
    CHECK(found_in(app) == "hot-key critical");
    CHECK(analyze(app).verdict.starts_with("The run failed. Stage 1"));
  }
  // Killed twice beside some other task, then done with ordinary data.
  const MadeTask bystander = killed_with("Command exited with code 137");
  CHECK_FALSE(contains(in_shuffle(ordinary(34, {bystander, bystander, {.partition = 31}})), "hot-key"));
  const MadeTasks preempted(4, killed_with("Container was preempted. Exit status: 137"));
  CHECK(found_in(MadeRun().shuffle(ordinary(35, preempted)).fail("stage failure").app) == "lost-executor critical");
}

TEST_CASE("few-keys") {
  const MadeTask empty{.ms = 20, .rows = 0};
  CHECK(in_shuffle(ordinary(200, MadeTasks(2, {.ms = 20'000, .rows = 1e6}), empty)) == "few-keys critical");
  // As many keys as slots: nothing is lost.
  CHECK(in_shuffle(ordinary(200, MadeTasks(8, {.ms = 20'000, .rows = 1e6}), empty)).empty());
  MadeTasks many_keys = ordinary(40, {{.ms = 30'000, .rows = 2e6}});
  CHECK(in_shuffle(ordinary(200, many_keys, empty)) == "hot-key critical");
}

TEST_CASE("single-partition") {
  CHECK(in_shuffle({{.ms = 20'000, .rows = 1e6}}) == "single-partition critical");
  // A global total.
  CHECK(in_shuffle({{.ms = 20'000, .rows = 8}}).empty());
  // One task because there is one split, which no plan asked for.
  CHECK(in_scan({{.ms = 60'000, .rows = 1e6}}) == "few-partitions critical");
}

TEST_CASE("uneven-input") {
  CHECK(in_scan(ordinary(16, {{.ms = 20'000, .rows = 1e6}})) == "uneven-input critical");
  CHECK(in_scan(ordinary(16, {{.ms = 1900, .rows = 95'000}})).empty());
  CHECK(in_scan(ordinary(16, {{.ms = 20'000}})) == "slow-task critical");
}

TEST_CASE("row-explosion") {
  const MadeTask each{.rows_out = 50'000};
  CHECK(in_shuffle(ordinary(32, {{.ms = 20'000, .rows_out = 5e6}}, each)) == "row-explosion critical");
  CHECK(in_shuffle(ordinary(32, {{.ms = 1500, .rows_out = 5e6}}, each)).empty());
  // Many rows out because many came in.
  CHECK(in_shuffle(ordinary(32, {{.ms = 20'000, .rows = 1e6, .rows_out = 1e6}}, each)) == "hot-key critical");
}

TEST_CASE("slow-executor") {
  const auto with_executor_zero = [](const MadeTasks& there) {
    MadeTasks tasks = there;
    for (int at = 0; at < 30; ++at) tasks.push_back({.executor = 1 + (at % 3)});
    return MadeRun().shuffle(tasks).app;
  };
  const MadeTask slow{.ms = 30'000, .executor = 0};
  CHECK(found_in(with_executor_zero({slow, slow, slow, slow})) == "slow-executor critical");
  CHECK(found_in(with_executor_zero(MadeTasks(6, {.ms = 1700, .executor = 0}))).empty());
  const MadeTask quick{.executor = 0};
  CHECK(found_in(with_executor_zero({quick, quick, quick, quick, slow})) == "slow-task critical");

  MadeTasks tasks(4, {.ms = 15'000});
  tasks.resize(32);
  Application shared_host = MadeRun().shuffle(tasks).app;
  shared_host.executors[1].host = "node-0";
  CHECK(contains(finding_of(shared_host, "slow-executor").title, "host `node-0`"));
}

TEST_CASE("gc") {
  CHECK(in_shuffle(ordinary(32, {{.ms = 20'000, .gc_ms = 18'000}})) == "gc critical");
  CHECK(in_shuffle(ordinary(32, {{.ms = 2500, .gc_ms = 1500}})).empty());
  CHECK(in_shuffle(ordinary(32, {{.ms = 20'000, .gc_ms = 3000}})) == "slow-task critical");
}

TEST_CASE("warm-up") {
  const auto first_taking = [](double ms, std::size_t count) {
    MadeTasks tasks(count, {.ms = ms});
    tasks.resize(40);
    return in_shuffle(tasks);
  };
  CHECK(first_taking(20'000, 8) == "warm-up critical");
  CHECK(first_taking(2500, 8).empty());
  CHECK(first_taking(20'000, 1) == "slow-task critical");
}

TEST_CASE("slow-task") {
  const Application app = MadeRun().shuffle(ordinary(32, {{.ms = 20'000}})).app;
  CHECK(finding_of(app, "slow-task").confidence == Confidence::low);
  CHECK(finding_of(app, "slow-task").lost_ms == 19'000);
  CHECK(in_shuffle(ordinary(32, {{.ms = 2900}})).empty());
  // A long try that failed is a retry, and no straggler.
  const MadeTask failed{.ms = 40'000,
                        .partition = 31,
                        .status = TaskStatus::failed,
                        .failure = {"ExceptionFailure", "java.io.IOException", "reset"}};
  CHECK(in_shuffle(ordinary(33, {failed, {.partition = 31}})) == "retry-waste critical");
}

TEST_CASE("skew that repeats in a loop is one finding with the sum") {
  MadeRun run;
  for (int round = 0; round < 20; ++round) {
    run.shuffle(ordinary(16, {{.ms = 1200, .rows = 1e6}}, {.ms = 100}));
    run.app.stages.back().name = SharedText("count at loop.py:7");
  }
  CHECK(found_in(run.app) == "hot-key critical");
  CHECK(finding_of(run.app, "hot-key").lost_ms > 15'000);
  CHECK(std::ranges::count(analyze(run.app).stages, Cause::hot_key, &StageProfile::cause) == 20);

  // On dashboards the loss lies at the end of each repeat, where one of the eight cores was busy.
  const RunCosts costs = dashboard_rows_of(run.app, analyze(run.app)).costs;
  CHECK(real(costs.skew_ms) == doctest::Approx(real(finding_of(run.app, "hot-key").lost_ms)).epsilon(0.01));
  CHECK(real(costs.skew_core_ms) == doctest::Approx(7 * real(costs.skew_ms)).epsilon(0.01));
}

TEST_CASE("skew beside a longer stage of the same job loses nothing") {
  MadeRun run(16);
  run.scan(ordinary(8, {{.ms = 9000, .rows = 5e5}}, {.ms = 2000}));
  CHECK(found_in(run.app) == "uneven-input critical");
  run.app.end_ms = run.app.start_ms;
  run.scan(MadeTasks(20, {.ms = 30'000}));
  run.app.stages.back().job_ids = {0};
  CHECK(found_in(run.app).empty());
}

TEST_CASE("low coverage weakens the verdict") {
  Application app = MadeRun().shuffle(ordinary(32, {{.ms = 20'000, .rows = 1e6}})).app;
  CHECK(finding_of(app, "hot-key").confidence == Confidence::high);
  app.stages.back().num_tasks = 64;
  CHECK(finding_of(app, "hot-key").confidence == Confidence::low);
  CHECK(analyze(app).stages.back().coverage == 0.5);
}

TEST_CASE("the bands of max over median") {
  CHECK(band_of(2.99) == SkewBand::ordinary);
  CHECK(band_of(3) == SkewBand::uneven);
  CHECK(band_of(5.01) == SkewBand::worth_fixing);
  CHECK(band_of(20.01) == SkewBand::extreme);
}

TEST_CASE("a settings file changes a threshold or switches a rule off") {
  const Application& app = load_run("null-key");
  CHECK(found_in(app, "[rules.hot-key]\nmin_lost_ms = 12000") == "hot-key info");
  CHECK(found_in(app, "[rules.hot-key]\nenabled = false").empty());
  CHECK_THROWS_WITH(found_in(app, "[rules.hot-key]\nmin_lost = 1"),
                    "test, line 2: unknown option \"hot-key.min_lost\"");
}

}  // namespace skewscope::test
