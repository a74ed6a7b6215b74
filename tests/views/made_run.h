// Runs made to order, for sizes and shapes that no fixture has, and real ones with their analysis.
#pragma once

#include "analyzer/report/views/views.h"
#include "tests/server/support/json.h"

namespace skewscope::test {

struct MadeTask {
  std::int64_t duration_ms = 100;
  std::int64_t rows = 10;
  std::int64_t launch_ms = 0;
  std::int64_t executor = 0;
};

struct MadeRun {
  Application app;
  Analysis analysis;

  // Ten seconds long, on executors of four slots each.
  explicit MadeRun(int executors = 1);
  explicit MadeRun(const std::string& fixture_run);

  // A task's id and partition are its position.
  StageAttempt& add_stage(const std::vector<MadeTask>& tasks, Period period = {0, 1000});

  ViewedRun viewed() const { return {app, analysis}; }
  Json view(std::string_view path, const ViewParameters& parameters = {}) const {
    return Json::parse(view_json(viewed(), path, parameters));
  }
};

// The cells of a table page under one key.
std::vector<Json> column_of(const Json& page, const std::string& key);

using Numbers = std::vector<std::int64_t>;
Numbers numbers_of(const std::vector<Json>& values);
Numbers numbers_of(const Json& objects, const std::string& key);

// The first object with that text under the key.
Json item_with(const Json& objects, const std::string& key, const std::string& text);

}  // namespace skewscope::test
