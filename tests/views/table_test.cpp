#include <doctest/doctest.h>

#include "analyzer/error.h"
#include "analyzer/model/text.h"
#include "tests/views/made_run.h"

namespace skewscope::test {

TEST_CASE("a table is sorted and paged, with ties in their own order") {
  MadeRun run;
  run.add_stage({{30}, {50}, {10}, {50}, {20}});
  const auto task_ids = [&](const ViewParameters& parameters) {
    return numbers_of(column_of(run.view("stages/0/0/tasks", parameters), "taskId"));
  };
  CHECK(task_ids({}) == Numbers{1, 3, 0, 4, 2});
  CHECK(task_ids({{"order", "asc"}}) == Numbers{2, 4, 0, 1, 3});
  CHECK(task_ids({{"offset", "1"}, {"limit", "2"}}) == Numbers{3, 0});
  CHECK(task_ids({{"offset", "4"}, {"limit", "2"}}) == Numbers{2});
  CHECK(task_ids({{"offset", "99"}}).empty());
  CHECK(task_ids({{"sort", "partition"}}) == Numbers{4, 3, 2, 1, 0});
}

TEST_CASE("executors are sorted as numbers") {
  const Json page = MadeRun(12).view("executors", {{"sort", "executorId"}, {"limit", "1"}});
  CHECK(column_of(page, "executorId").front().text() == "11");
}

TEST_CASE("a table is searched and filtered") {
  MadeRun run;
  run.add_stage({}, {0, 10}).job_ids = {1, 2};
  run.add_stage({}, {0, 30}).job_ids = {2};
  run.add_stage({}).status = StageStatus::skipped;
  run.analysis.stages[1].label = "left join `Events`";
  const auto stage_ids = [&](const ViewParameters& parameters) {
    return numbers_of(column_of(run.view("stages", parameters), "stageId"));
  };
  CHECK(stage_ids({{"q", "JOIN events "}}) == Numbers{1});
  CHECK(stage_ids({{"q", "1"}}) == Numbers{1});
  CHECK(stage_ids({{"jobIds", "2"}}) == Numbers{1, 0});
  CHECK(stage_ids({{"jobIds", "1"}}) == Numbers{0});
  CHECK(stage_ids({{"status", "SKIPPED"}}) == Numbers{2});

  SUBCASE("the other statuses stay on offer") {
    CHECK(run.view("stages", {{"status", "SKIPPED"}})["statuses"]["COMPLETE"].number() == 2);
  }
  SUBCASE("what has no duration comes last in both orders") {
    CHECK(stage_ids({{"order", "asc"}}) == Numbers{0, 1, 2});
    CHECK(stage_ids({{"order", "desc"}}) == Numbers{1, 0, 2});
  }
}

TEST_CASE("a metric that the engine does not report is null, and keeps its column") {
  MadeRun run;
  run.add_stage({{}});
  run.app.not_reported = bit_of(Metric::peak_memory_bytes) | bit_of(Metric::input_bytes);
  const Json tasks = run.view("stages/0/0/tasks");
  CHECK(column_of(tasks, "peakMemoryBytes").front().is_null());
  CHECK(item_with(tasks["columns"], "key", "peakMemoryBytes")["title"].text() == "Peak memory");
  CHECK(item_with(tasks["columns"], "key", "gcMs")["title"].text().empty());
  CHECK(column_of(run.view("stages"), "inputBytes").front().is_null());
  CHECK(column_of(run.view("executors"), "inputBytes").front().is_null());
  CHECK(run.view("overview")["totals"]["inputBytes"].is_null());
  CHECK(item_with(run.view("stages/0/0")["distributions"], "key", "inputBytes")["percentiles"].is_null());
}

TEST_CASE("an export has every matching row, and the metrics that pages leave out") {
  MadeRun run;
  run.add_stage(std::vector<MadeTask>(1500));
  CHECK(whole_table(run.viewed(), "stages/0/0/tasks").size == 1500);
  JsonWriter json;
  write_list_page(json, whole_table(run.viewed(), "stages/0/0/tasks", {{"partition", "7"}}));
  CHECK(numbers_of(column_of(Json::parse(json.take()), "gcMs")) == Numbers{0});
  CHECK_FALSE(contains(view_json(run.viewed(), "stages/0/0/tasks"), R"("gcMs":)"));
}

TEST_CASE("what a log leaves open is going on only while its run is") {
  MadeRun run;
  run.app.completed = false;
  run.add_stage({}).status = StageStatus::active;
  for (const char* table : {"stages", "executors"}) {
    const auto status_in = [&](RunState state) {
      return column_of(Json::parse(view_json({run.app, run.analysis, state}, table)), "status").front().text();
    };
    CHECK(status_in(RunState::running) == "ACTIVE");
    CHECK(status_in(RunState::abandoned) == "UNFINISHED");
    CHECK(status_in(RunState::failed) == "UNFINISHED");
  }
}

TEST_CASE("a wrong path or parameter is refused by name") {
  MadeRun run;
  run.add_stage({});
  CHECK_THROWS_WITH_AS(run.view("stages/0/1"), "this run has no stage 0, attempt 1", Error);
  CHECK_THROWS_WITH_AS(run.view("queries/3"), "this run has no query 3", Error);
  CHECK_THROWS_WITH_AS(run.view("stages/99999999999999999999/0"), "there is no such view", Error);
  CHECK_THROWS_WITH_AS(run.view("stages", {{"sort", "x"}}), "sort names no column of this table", Error);
  CHECK_THROWS_WITH_AS(run.view("stages", {{"order", "up"}}), "order is asc or desc", Error);
  CHECK_THROWS_WITH_AS(run.view("stages", {{"limit", "10001"}}), "limit must be a whole number from 0 to 10000", Error);
  CHECK_THROWS_WITH_AS(run.view("stages", {{"offset", "x"}}), "offset must be a whole number, 0 or more", Error);
  CHECK_THROWS_WITH_AS(run.view("timeline", {{"from", "5"}, {"to", "4"}}), "from must not be after to", Error);
}

}  // namespace skewscope::test
