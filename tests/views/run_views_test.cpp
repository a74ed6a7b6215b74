#include <doctest/doctest.h>

#include <numeric>
#include <utility>

#include "analyzer/report/views/load_profile.h"
#include "tests/support/files.h"
#include "tests/views/made_run.h"

namespace skewscope::test {

TEST_CASE("load is the mean over each step, cut to the period") {
  LoadProfile load({1000, 1400}, 4);
  load.add({1050, 1300});
  load.add({0, 1100}, 2);
  load.add({1375, INT64_MAX});
  load.add({1300, 1200});
  CHECK(load.means() == std::vector<double>{2.5, 1, 1, 0.25});
  CHECK(load.total_ms() == doctest::Approx(475));
}

TEST_CASE("core use counts an executor only while it lives") {
  MadeRun run(2);
  run.app.executors[1].removed_ms = 5000;
  run.add_stage({{.duration_ms = 10'000}, {.duration_ms = 5000}});
  const Json timeline = run.view("overview")["timeline"];
  CHECK(timeline["slots"].at(0).real() == 8);
  CHECK(timeline["slots"].items().back().real() == 4);
  CHECK(timeline["busy"].at(0).real() == 2);
  CHECK(timeline["busy"].items().back().real() == 1);
  CHECK(timeline["busyShare"].real() == doctest::Approx(0.25));

  run.app.executors[0].slots = run.app.executors[1].slots = 0;
  CHECK(run.view("overview")["timeline"]["busyShare"].is_null());
}

TEST_CASE("the timeline of many stages keeps the troubled and the longest, in order of time") {
  MadeRun run;
  for (std::int64_t at = 0; at < 5000; ++at) run.add_stage({}, {at * 2, (at * 2) + 2});
  run.app.stages[4000].completed_ms = 9000;
  run.app.stages[4500].status = StageStatus::failed;
  run.analysis.stages[3000].cause = Cause::hot_key;
  const Json timeline = run.view("overview")["timeline"];
  const Numbers shown = numbers_of(timeline["stages"], "stageId");
  CHECK(timeline["numStages"].number() == 5000);
  REQUIRE(shown.size() == 30);
  CHECK(Numbers(shown.end() - 3, shown.end()) == Numbers{3000, 4000, 4500});

  CHECK(numbers_of(run.view("timeline", {{"from", "101"}, {"to", "105"}})["stages"], "stageId") == Numbers{50, 51, 52});
}

TEST_CASE("every stage and query of every labelled run has a view") {
  for (const auto& entry : std::filesystem::directory_iterator(fixture("labelled"))) {
    if (entry.path().extension() != ".zstd") continue;
    CAPTURE(entry.path());
    const MadeRun run(entry.path().stem());
    CHECK(run.view("overview")["findings"].size() == run.analysis.findings.size());
    for (const StageAttempt& stage : run.app.stages) {
      const Json view =
          run.view("stages/" + std::to_string(stage.key.stage_id) + "/" + std::to_string(stage.key.attempt_id));
      const Numbers bins = numbers_of(view["histogram"]["counts"].items());
      CHECK(std::cmp_equal(std::reduce(bins.begin(), bins.end()), stage.tasks.size()));
    }
    for (const Query& query : run.app.queries)
      CHECK(run.view("queries/" + std::to_string(query.id))["nodes"].size() > 0);
  }
}

}  // namespace skewscope::test
