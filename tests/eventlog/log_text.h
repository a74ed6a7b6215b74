// The text of logs: a real run's, line by line, and small ones written by the test.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "tests/support/logs.h"

namespace skewscope::test {

// The run that fixtures/formats holds in every form. Its stage 6 is a join with 200 tasks.
const Application& sample_run();
const std::string& sample_text();
std::vector<std::string> sample_lines();  // each with its line break
std::filesystem::path sample_in(const std::string& codec);
std::filesystem::path sample_rolling_folder();

std::string joined(std::span<const std::string> lines);
std::string repeated(const std::string& text, std::size_t times);
std::string replaced(std::string text, const std::string& from, const std::string& to);
std::string json_quoted(const std::string& text);

// The text cut between lines into parts of about equal size.
std::vector<std::string> cut_into_parts(const std::string& text, std::size_t count);

// Such as "malformed-line 1, truncated 1".
std::string damage_in(const Application& app);
Application without_damage(Application app);
std::map<StageKey, std::vector<std::int64_t>> percentile_tables(const Application& app);

// Throws unless there is exactly one refusal that is no stray.
Refusal refusal_in(const Read& read);

// Each of these is one line. `more` is further fields, each with a comma before it.
namespace line {

std::string log_start(const std::string& version = "3.5.5");
std::string databricks_start(int rollover, int context_id);
std::string application_start(const std::string& id = "app-1", const std::string& more = "");
std::string application_end();
std::string environment(const Settings& properties, const Settings& system = {});
std::string job_start(int job, int stage, int tasks, const Settings& properties = {});
std::string job_end(int job, const std::string& error = "");
std::string stage_submitted(int stage, int tasks, const Settings& properties = {});
std::string stage_completed(int stage, int tasks, const std::string& more = "");
std::string plan_node(const std::string& name, const std::string& text = "", const std::string& metrics = "",
                      const std::string& children = "");
std::string query_start(int query, const std::string& plan, const std::string& more = "");
std::string plan_update(int query, const std::string& plan);
std::string driver_update(int query, int accumulator, int value);
std::string query_end(int query, const std::string& error = "");

struct Task {
  int id = 0;
  int stage = 0;
  int duration_ms = 100;
  std::string reason = R"({"Reason":"Success"})";
  std::string metrics = R"({"Executor Run Time":90,"Input Metrics":{"Bytes Read":1000}})";
  std::string accumulables{};
};

std::string task_start(const Task& task);
std::string task_end(const Task& task);

}  // namespace line

// A whole log around the text, and the events of a job with one stage 0.
std::string log_around(const std::string& events);
std::string job_of(const std::vector<line::Task>& tasks, const Settings& properties = {});

}  // namespace skewscope::test
