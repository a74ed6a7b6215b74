// A run as flat numbers, which can be added up and ranked across a fleet.
#pragma once

#include "analyzer/history/outline.h"

namespace skewscope {

struct RunCosts {
  std::int64_t tasks = 0;
  std::int64_t core_ms = 0;       // each executor's cores, for as long as it lived
  std::int64_t skew_ms = 0;       // what its findings of data skew cost
  std::int64_t skew_core_ms = 0;  // the cores that stood idle meanwhile
};

struct FindingRow {
  std::string rule;
  Severity severity = Severity::info;
  std::optional<Cause> cause;
  std::optional<std::int32_t> stage_id;
  std::optional<std::int32_t> stage_attempt_id;
  std::string step;
  std::string title;
  std::string keys;  // comma-separated
  std::optional<std::string> hot_key;
  std::int64_t lost_ms = 0;
  std::string fix;  // the kind of the one to try first
  std::string fix_title;
  std::optional<std::int64_t> saving_ms;
};

struct StageRow {
  Step step;
  std::int64_t tasks = 0;
  std::optional<Cause> cause;
  std::optional<Severity> severity;  // of the finding that gives the cause
  bool skew_join = false;
};

struct DashboardRows {
  RunCosts costs;
  TimeByKind time;
  std::vector<FindingRow> findings;  // the most valuable
  std::vector<StageRow> stages;      // those that waited longest for a few tasks
};

DashboardRows dashboard_rows_of(const Application& app, const Analysis& analysis);

}  // namespace skewscope
