// Events that are well-formed but odd: bad metrics, disorder, repeats, losses and great size.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "analyzer/stats/percentiles.h"
#include "tests/eventlog/log_text.h"

namespace skewscope::test {
namespace {

const Settings in_query_1 = {{"spark.sql.execution.id", "1"}};
const std::string rows_metric = R"({"name":"number of output rows","accumulatorId":5,"metricType":"sum"})";

std::string update_of(int id, const std::string& value) { return fmt::format(R"({{"ID":{},"Update":{}}})", id, value); }

}  // namespace

TEST_CASE("a null, negative or missing metric is left out, and is not taken for zero") {
  for (const std::string bad : {R"({"Executor Run Time":null,"Input Metrics":{"Bytes Read":7}})",
                                R"({"Executor Run Time":-5,"Input Metrics":{"Bytes Read":7}})",
                                R"({"Executor Run Time":"90","Input Metrics":{"Bytes Read":7}})",
                                R"({"Executor Run Time":99999999999999999999,"Input Metrics":{"Bytes Read":7}})",
                                R"({"Input Metrics":{"Bytes Read":7}})"}) {
    CAPTURE(bad);
    const Application app = read_bytes(log_around(job_of({{.id = 0}, {.id = 1, .metrics = bad}, {.id = 2}}))).only();
    const TaskSummary summary = summarise_tasks(app.stages.at(0)).value();
    CHECK(summary[Metric::run_ms] == std::vector<std::int64_t>{90, 90, 90, 90, 90});
    CHECK(summary[Metric::input_bytes].front() == 7);
    CHECK(total_of(app.stages[0], Metric::run_ms) == 180);
    CHECK(app.damage == std::vector<Damage>{{DamageKind::bad_metric, 1, "task 1"}});
  }
}

TEST_CASE("a task without metrics still has its duration") {
  const Application app =
      read_bytes(log_around(job_of({{.id = 0}, {.id = 1, .duration_ms = 700, .metrics = "null"}}))).only();
  const TaskSummary summary = summarise_tasks(app.stages.at(0)).value();
  CHECK(summary[Metric::duration_ms].back() == 700);
  CHECK(summary[Metric::input_bytes].front() == 1000);
  CHECK(damage_in(app) == "bad-metric 1");
}

TEST_CASE("a lost task has no metrics, which is no damage") {
  const line::Task lost{
      .id = 1, .reason = R"({"Reason":"ExecutorLostFailure","Loss Reason":"gone"})", .metrics = "null"};
  const Application app =
      read_bytes(log_around(line::stage_submitted(0, 1) + line::task_start(lost) + line::task_end(lost))).only();
  CHECK(app.failures == std::vector<TaskFailure>{{"ExecutorLostFailure", "", "gone"}});
  CHECK(damage_in(app).empty());
}

TEST_CASE("accumulators that are lists, sizes or objects cost nothing else") {
  const std::string odd = update_of(1, "[]") + "," + update_of(2, R"("1.5 GiB")") + "," +
                          update_of(3, R"([{"a":[1]}])") + R"(,{"ID":4},{"Update":"1"},null,7,)" +
                          update_of(5, R"("40")") + "," + update_of(6, "null");
  const Application app =
      read_bytes(log_around(line::query_start(1, line::plan_node("Scan", "", rows_metric)) +
                            job_of({{.id = 0, .accumulables = odd}, {.id = 1, .accumulables = odd}}, in_query_1) +
                            line::query_end(1)))
          .only();
  CHECK(app.queries.at(0).metric_values == std::vector<SqlMetricValue>{{.accumulator_id = 5, .total = 80, .count = 2}});
  CHECK(damage_in(app).empty());
}

TEST_CASE("events in any order give the same tables") {
  std::mt19937 random(1);
  for (int round = 0; round < 5; ++round) {
    std::vector<std::string> lines = sample_lines();
    // Spark writes its first line before it listens to any event.
    std::shuffle(lines.begin() + 1, lines.end(), random);
    const Application app = read_bytes(joined(lines)).only();
    CHECK(percentile_tables(app) == percentile_tables(sample_run()));
    CHECK(app.jobs == sample_run().jobs);
    CHECK(app.event_count == sample_run().event_count);
    CHECK(damage_in(app).empty());
  }
}

TEST_CASE("repeated events count once") {
  const Application& clean = load_run("aqe-split");
  const std::string text = text_of_run("aqe-split");
  const std::vector<std::string> parts = cut_into_parts(text, 4);
  std::string every_line_twice;
  for (const std::string& event : cut_into_parts(text, text.size())) every_line_twice += event + event;

  for (const std::string& doubled :
       {text + text, every_line_twice, parts[0] + parts[1] + parts[2] + parts[1] + parts[3]}) {
    const Application app = read_bytes(doubled).only();
    CHECK(without_damage(app) == clean);
    CHECK(app.damage.size() == 1);
    CHECK(app.damage.at(0).kind == DamageKind::repeated_event);
  }
}

TEST_CASE("a repeated event does not cost the new plan that follows it") {
  const Application app = read_bytes(log_around(repeated(line::query_start(1, line::plan_node("First")), 3) +
                                                line::plan_update(1, line::plan_node("Final"))))
                              .only();
  CHECK(app.queries.at(0).plans.back()[0].name == "Final");
  CHECK(damage_in(app) == "repeated-event 2");
}

TEST_CASE("identical driver updates in a sound log add up, as they do for Spark") {
  const Application app = read_bytes(log_around(line::query_start(1, line::plan_node("Scan", "", rows_metric)) +
                                                repeated(line::driver_update(1, 5, 21), 2)))
                              .only();
  CHECK(app.queries.at(0).find_metric_value(5)->total == 42);
  CHECK(damage_in(app).empty());
}

TEST_CASE("dropped events are counted") {
  const std::string text = log_around(job_of({{.id = 0}, {.id = 1, .duration_ms = 300}, {.id = 2}}));
  const Application whole = read_bytes(text).only();
  const auto without = [&](const std::string& event) { return read_bytes(replaced(text, event, "")).only(); };

  for (const std::string& event :
       {line::task_start({.id = 1}), line::stage_submitted(0, 3), line::job_start(0, 0, 3)}) {
    CAPTURE(event);
    CHECK(percentile_tables(without(event)) == percentile_tables(whole));
    CHECK(damage_in(without(event)) == "dropped-event 1");
  }

  const Application app = without(line::task_end({.id = 1, .duration_ms = 300}));
  CHECK(app.damage == std::vector<Damage>{{DamageKind::dropped_event, 1, "task ends of stage 0"}});
  CHECK(app.stages.at(0).complete_tasks == 2);
  CHECK(summarise_tasks(app.stages[0]).value()[Metric::duration_ms].back() == 100);
}

TEST_CASE("a 25 MB string is kept whole") {
  const std::string plan_text = repeated("Project [customer_id#12L] \xc3\xa9\n", 900'000);
  const Application app =
      read_bytes(log_around(line::query_start(1, line::plan_node("Project"),
                                              R"(,"physicalPlanDescription":)" + json_quoted(plan_text))))
          .only();
  CHECK(plan_text.size() > 25'000'000);
  CHECK((app.queries.at(0).plan_text == plan_text));
}

TEST_CASE("a deep plan is read, copied, analysed and freed") {
  for (const NodeId depth : {1500, 100'000}) {
    const auto levels = static_cast<std::size_t>(depth);
    const std::string plan = repeated(R"({"nodeName":"Union","children":[)", levels - 1) +
                             line::plan_node("Scan", "", rows_metric) + repeated("]}", levels - 1);
    const std::string job = job_of({{.id = 0, .accumulables = update_of(5, R"("3")")}}, in_query_1);
    const Application app = read_bytes(log_around(line::query_start(1, plan) + job + line::query_end(1))).only();
    const Plan& read = app.queries.at(0).plans.at(0);
    REQUIRE(read.size() == depth);
    CHECK(read[depth - 1].name == "Scan");
    CHECK(read[depth - 1].parent == depth - 2);
    CHECK(report_json(app).starts_with(R"({"id":"app-1")"));
  }
}

}  // namespace skewscope::test
