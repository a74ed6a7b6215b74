// Whether a run failed, and that its verdict leads with why.
#include <doctest/doctest.h>

#include "analyzer/diagnosis/explain/outcome.h"
#include "analyzer/model/text.h"
#include "tests/diagnosis/failure_tasks.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

// One job of one query, which ends as the job does.
Application query_run(const std::string& job_error, const std::string& query_error) {
  MadeRun run;
  run.scan(ordinary(16));
  if (!job_error.empty()) run.fail(job_error);
  run.app.jobs.back().query_id = run.app.stages.back().query_id = 0;
  run.app.queries = {{.start_ms = run.app.start_ms, .end_ms = run.app.end_ms, .error = query_error, .job_ids = {0}}};
  return run.app;
}

Application with_streams(std::vector<StreamingQuery> streams) {
  Application app = MadeRun().scan(ordinary(16)).app;
  for (StreamingQuery& stream : streams) stream.ended_ms = app.end_ms;
  app.streams = std::move(streams);
  return app;
}

}  // namespace

TEST_CASE("a run that was stopped from outside says so first") {
  const Analysis killed = analyze(load_run("killed"));
  CHECK(killed.outcome == RunOutcome::failed);
  CHECK(killed.verdict.starts_with("The run was stopped from outside"));
  CHECK(killed.findings.at(0).rule == "failed-stage");
  CHECK(analyze(load_run("executors-never-come")).verdict.starts_with("The run was stopped from outside"));

  const std::string by_hand = "Job 0 cancelled killed via the Web UI";
  Application cancelled = query_run(by_hand, by_hand);
  CHECK(analyze(cancelled).verdict.starts_with("The run was stopped from outside"));
  // A session that lived on was not stopped by it.
  cancelled.end_ms += 600'000;
  CHECK(outcome_of(cancelled) == RunOutcome::succeeded);
}

TEST_CASE("a job that its query no longer needed does not fail the run") {
  Application app = query_run("Job 0 cancelled because SparkContext was shut down", "");
  app.queries[0].end_ms = app.end_ms - 100;
  CHECK(outcome_of(app) == RunOutcome::succeeded);
  CHECK(found_in(app).empty());
  // Before Spark 3.4 a query that the shutdown broke has no error either, but ends after the application.
  app.queries[0].end_ms = app.end_ms + 40;
  CHECK(outcome_of(app) == RunOutcome::failed);
  CHECK(outcome_of(query_run("Job aborted due to stage failure: boom", "")) == RunOutcome::failed);
  CHECK(outcome_of(query_run("Job 0 cancelled The query stage is no longer needed", "")) == RunOutcome::succeeded);
}

TEST_CASE("a stream fails the run only by dying for good") {
  const Analysis stopped = analyze(load_run("stream"));
  CHECK(stopped.outcome == RunOutcome::succeeded);
  CHECK_FALSE(contains(found_in(load_run("stream")), "failed-stage"));
  const Analysis died = analyze(load_run("stream-dies"));
  CHECK(died.outcome == RunOutcome::failed);
  CHECK(contains(died.verdict, "offsets 100 to 900"));

  const StreamingQuery dead{.id = "a", .run_id = "1", .name = "clicks", .error = "java.io.IOException: gone"};
  CHECK(found_in(with_streams({dead, {.id = "b", .run_id = "2"}})) == "failed-stage critical");
  const Application restarted = with_streams({dead, {.id = "a", .run_id = "2", .name = "clicks"}});
  CHECK(outcome_of(restarted) == RunOutcome::succeeded);
  CHECK(found_in(restarted) == "failed-stage warning");
  CHECK(found_in(with_streams({{.id = "a", .error = "Job 9 cancelled because SparkContext was shut down"}})).empty());
}

TEST_CASE("a Databricks log is judged by its jobs") {
  Application app = query_run("", "");
  app.completed = false;
  CHECK(outcome_of(app) == RunOutcome::incomplete);
  app.settings["spark.databricks.clusterUsageTags.sparkVersion"] = "13.3.x";
  CHECK(outcome_of(app) == RunOutcome::succeeded);
  SUBCASE("a job runs") {
    app.jobs[0].status = JobStatus::running;
    app.jobs[0].query_id.reset();
  }
  SUBCASE("a query is open") { app.queries[0].end_ms.reset(); }
  SUBCASE("a stream is between batches") { app.streams = {{.id = "a"}}; }
  CHECK(outcome_of(app) == RunOutcome::incomplete);
}

TEST_CASE("an error in the driver") {
  Application app = query_run("", "[TABLE_OR_VIEW_NOT_FOUND] The table `t` cannot be found. Verify the spelling.");
  CHECK(analyze(app).verdict ==
        "The run failed. Query 0 failed with `[TABLE_OR_VIEW_NOT_FOUND] The table 't' cannot be found.`. Spark "
        "suggests: `Verify the spelling.`");
  // Code that probes for a table catches the error.
  app.queries[0].job_ids.clear();
  app.queries[0].end_ms = app.start_ms - 1;
  app.jobs[0].query_id.reset();
  CHECK(found_in(app) == "failed-stage info");
  // A value is not a cancellation.
  CHECK(outcome_of(query_run("", "[CAST_INVALID_INPUT] The value 'cancelled' cannot be cast")) == RunOutcome::failed);
}

TEST_CASE("a failure leads the verdict even where no finding tells it") {
  Application app = MadeRun().shuffle(ordinary(32, {{.ms = 200'000, .rows = 1e7}})).app;
  app.exit_code = 1;
  CHECK(analyze(app).verdict.starts_with("The run failed with exit code 1 "));
  const Thresholds quiet = Thresholds::from_toml("[rules.failed-stage]\nenabled = false", "test");
  CHECK(analyze(load_run("python-exception"), quiet).verdict.starts_with("The run failed with `IndexError"));
}

}  // namespace skewscope::test
