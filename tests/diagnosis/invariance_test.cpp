// What must not change a verdict: an idle executor, repeating the job, its scale, and noise in its tasks' times.
#include <doctest/doctest.h>

#include <random>
#include <set>

#include "tests/diagnosis/made_run.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

using Causes = std::set<std::string>;

Causes warned_causes(const Application& app) {
  Causes causes;
  for (const Finding& finding : analyze(app).findings) {
    if (finding.cause && finding.severity != Severity::info) causes.insert(finding.rule);
  }
  return causes;
}

double lost_to_causes(const Application& app) {
  double lost_ms = 0;
  for (const Finding& finding : analyze(app).findings) lost_ms += finding.cause ? real(finding.lost_ms) : 0;
  return lost_ms;
}

// One stage, whose last task may be large, slow or both.
struct RandomJob {
  explicit RandomJob(unsigned seed) : random(seed) {
    const double times = between(15, 40);
    const MadeTask each{.ms = between(1000, 3000), .rows = between(50'000, 200'000)};
    MadeTask last = each;
    shuffles = seed % 2 == 0;
    if (seed % 3 != 0) last.ms *= times;
    if (seed % 3 == 1) last.rows *= times;
    if (seed % 3 == 1) causes = {shuffles ? "hot-key" : "uneven-input"};
    if (seed % 3 == 2) causes = {"slow-task"};
    executors = static_cast<int>(between(2, 7));
    tasks = ordinary(static_cast<std::size_t>(between(16, 48)), {last}, each);
  }

  double between(double least, double most) { return least + ((most - least) * real(random() % 1000) / 1000); }

  Application run(int repeats = 1) const {
    MadeRun made(executors);
    for (int turn = 0; turn < repeats; ++turn) shuffles ? made.shuffle(tasks) : made.scan(tasks);
    return made.app;
  }

  std::mt19937 random;
  int executors = 0;
  bool shuffles = false;
  MadeTasks tasks;
  Causes causes;
};

constexpr unsigned job_count = 60;

Application with_idle_executor(Application app, std::int64_t before_end_ms) {
  app.executors.push_back({.id = "late",
                           .host = "late",
                           .registered = true,
                           .cores = 64,
                           .slots = 64,
                           .added_ms = app.end_ms - before_end_ms});
  return app;
}

}  // namespace

TEST_CASE("an idle executor that comes at the end changes no cause, loss or advice") {
  std::vector<Application> runs;
  runs.reserve(job_count);
  for (unsigned seed = 0; seed < job_count; ++seed) runs.push_back(RandomJob(seed).run());
  for (const char* name : {"null-key", "window", "email-join", "monthly-loop"}) runs.push_back(load_run(name));
  for (std::size_t at = 0; at < runs.size(); ++at) {
    CAPTURE(at);
    const Application grown = with_idle_executor(runs[at], 50);
    const Causes causes = warned_causes(runs[at]);
    REQUIRE(warned_causes(grown) == causes);
    for (const std::string& cause : causes) {
      const Finding before = finding_of(runs[at], cause);
      const Finding after = finding_of(grown, cause);
      CHECK(real(after.lost_ms) == doctest::Approx(real(before.lost_ms)).epsilon(0.05));
      CHECK(fix_kinds(after) == fix_kinds(before));
    }
  }
}

TEST_CASE("a job that is repeated has the same causes, and loses that many times as much") {
  for (unsigned seed = 0; seed < job_count; ++seed) {
    CAPTURE(seed);
    RandomJob job(seed);
    const auto repeats = static_cast<int>(job.between(2, 40));
    const Application repeated = job.run(repeats);
    REQUIRE(warned_causes(job.run()) == job.causes);
    if (job.causes.contains("slow-task")) {
      // The same slot is slow each time, which may well be put down to its machine.
      CHECK(warned_causes(repeated).size() == 1);
      continue;
    }
    REQUIRE(warned_causes(repeated) == job.causes);
    CHECK(lost_to_causes(repeated) == doctest::Approx(repeats * lost_to_causes(job.run())).epsilon(0.05));
  }
}

TEST_CASE("a thousand times the bytes and time has the same causes") {
  for (unsigned seed = 0; seed < job_count; ++seed) {
    CAPTURE(seed);
    RandomJob job(seed);
    for (MadeTask& task : job.tasks) task = {.ms = 1000 * task.ms, .rows = 1000 * task.rows};
    CHECK(warned_causes(job.run()) == job.causes);
  }
}

TEST_CASE("noise of 30% in each task's time leaves the causes as they were") {
  for (unsigned seed = 0; seed < 5 * job_count; ++seed) {
    CAPTURE(seed);
    RandomJob job(seed);
    for (MadeTask& task : job.tasks) task.ms *= job.between(0.7, 1.3);
    CHECK(warned_causes(job.run()) == job.causes);
  }
}

}  // namespace skewscope::test
