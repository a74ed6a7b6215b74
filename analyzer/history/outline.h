// A run reduced to what can be set beside other runs: a few kilobytes, whatever its size.
#pragma once

#include "analyzer/history/step_key.h"

namespace skewscope {

// The stages of a run that do the same thing. Stage ids shift from run to run; operator, tables and keys do not.
struct Step {
  std::string key;  // see step_key_of()
  std::string label;
  std::int64_t duration_ms = 0;
  std::int64_t rows = 0;  // read, from files and shuffles
  std::int64_t spill_bytes = 0;
  std::int64_t failed_tasks = 0;

  // Of the stage with the longest task.
  StageKey stage;
  std::int64_t largest_task_ms = 0;
  std::int64_t median_task_ms = 0;
  std::int64_t largest_task_rows = 0;
  double largest_share = 0;  // of the stage's rows
  double row_skew = 1;       // the largest task over the median one
  double time_skew = 1;
};

constexpr std::string_view cache_scan_name = "InMemoryTableScan";

struct FixOutline {
  std::string kind;
  std::optional<std::int64_t> saving_ms;
};

struct FindingOutline {
  std::string topic;
  std::string step;  // its key; empty for a finding about the whole run
  std::string rule;
  Severity severity = Severity::info;
  std::string title;
  std::vector<FixOutline> fixes;
};

struct Outline {
  std::string app_id;
  std::optional<std::string> attempt_id;
  std::string name;
  std::string spark_version;
  RunOutcome outcome = RunOutcome::succeeded;
  std::int64_t start_ms = 0;
  std::int64_t duration_ms = 0;
  std::int64_t busy_ms = 0;  // while any job ran
  std::int64_t longest_job_ms = 0;
  std::int64_t largest_task_ms = 0;
  std::int64_t input_rows = 0;
  std::int64_t input_bytes = 0;
  std::int64_t shuffle_bytes = 0;
  std::int64_t spill_bytes = 0;
  std::int64_t failed_tasks = 0;
  std::optional<std::int64_t> peak_memory_bytes;  // of one task
  std::int64_t slots = 0;                         // the most at one time
  Settings settings;                              // without ids, hosts, ports and times
  std::vector<std::string> operators;             // the joins, shuffles, functions and so on in its plans, sorted
  std::vector<Step> steps;                        // the longest first
  std::vector<FindingOutline> findings;           // the warnings and worse

  // The time account, by TimeKind, DriverPhase and Resource. Empty in an outline stored before there was one.
  std::vector<std::int64_t> kinds_ms;
  std::vector<std::int64_t> driver_ms;
  std::vector<std::int64_t> work_ms;

  const Step* find_step(std::string_view key) const;
  // The one whose skew matters: a short step can have any ratio, and costs nothing.
  const Step* step_with_longest_task() const;
};

Outline outline_of(const Application& app, const Analysis& analysis);

// Without its key and label.
Step step_of_stage(const StageAttempt& stage, std::int64_t log_end_ms);

// What a finding is about. One skew may look like a hot key tonight and like few keys tomorrow, so all are one topic.
constexpr std::string_view skew_topic = "skew";
std::string topic_of(const Finding& finding);

}  // namespace skewscope
