#include "tests/views/made_run.h"

#include "tests/support/logs.h"

namespace skewscope::test {

MadeRun::MadeRun(int executors) : app{.id = "made", .completed = true, .end_ms = 10'000} {
  for (int id = 0; id < executors; ++id) app.executors.push_back({.id = std::to_string(id), .cores = 4, .slots = 4});
}

MadeRun::MadeRun(const std::string& fixture_run) : app(load_run(fixture_run)), analysis(analyze(app)) {}

StageAttempt& MadeRun::add_stage(const std::vector<MadeTask>& tasks, Period period) {
  const auto stage_id = static_cast<std::int32_t>(app.stages.size());
  StageAttempt& stage = app.stages.emplace_back();
  stage.key.stage_id = stage_id;
  stage.status = StageStatus::complete;
  stage.submitted_ms = period.start_ms;
  stage.completed_ms = period.end_ms;
  for (const MadeTask& task : tasks) {
    TaskRow row;
    row[TaskField::task_id] = row[TaskField::partition_id] = stage.num_tasks++;
    row[TaskField::launch_ms] = task.launch_ms;
    row[TaskField::duration_ms] = task.duration_ms;
    row[TaskField::executor] = task.executor;
    row[TaskField::failure] = -1;
    row.metrics[index_of(Metric::shuffle_read_records)] = task.rows;
    stage.tasks.push_back(row);
  }
  analysis.stages.push_back({.label = "stage " + std::to_string(stage_id)});
  return stage;
}

std::vector<Json> column_of(const Json& page, const std::string& key) {
  std::vector<Json> cells;
  for (const Json& item : page["items"].items()) cells.push_back(item[key]);
  return cells;
}

Numbers numbers_of(const std::vector<Json>& values) {
  Numbers numbers(values.size());
  std::ranges::transform(values, numbers.begin(), &Json::number);
  return numbers;
}

Numbers numbers_of(const Json& objects, const std::string& key) {
  Numbers numbers;
  for (const Json& item : objects.items()) numbers.push_back(item[key].number());
  return numbers;
}

Json item_with(const Json& objects, const std::string& key, const std::string& text) {
  const std::vector<std::string> texts = objects.texts_of(key);
  return objects.at(static_cast<std::size_t>(std::ranges::find(texts, text) - texts.begin()));
}

}  // namespace skewscope::test
