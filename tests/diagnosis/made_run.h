// Runs made to order, for the near misses and lookalikes that no recorded job gives; and edits to real ones.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/diagnosis/analysis.h"
#include "analyzer/model/units.h"
#include "analyzer/stats/estimates.h"

namespace skewscope::test {

struct MadeTask {
  double ms = 1000;
  double rows = 50'000;  // read from the shuffle, or in a scan from files; 100 bytes each
  double rows_out = 0;
  double gc_ms = 0;
  double spill_bytes = 0;
  double result_bytes = 0;
  int executor = -1;   // otherwise the one that is free first
  int partition = -1;  // otherwise its position
  bool speculative = false;
  TaskStatus status = TaskStatus::success;
  TaskFailure failure;
};

using MadeTasks = std::vector<MadeTask>;

// An RDD job on executors of two slots and 4 GiB each. Its stages run one after another.
class MadeRun {
 public:
  explicit MadeRun(int executors = 4);

  MadeRun& scan(const MadeTasks& tasks) { return add_stage(tasks, false); }
  // A quick map stage that writes what the tasks read, and then their stage.
  MadeRun& shuffle(const MadeTasks& tasks);
  MadeRun& pause(double ms);
  MadeRun& fail(const std::string& reason);

  Application app;

 private:
  MadeRun& add_stage(const MadeTasks& tasks, bool reads_shuffle);
};

// `count` ordinary tasks, with these in place of the last ones.
MadeTasks ordinary(std::size_t count, const MadeTasks& last = {}, const MadeTask& each = {});

// "hot-key critical, spill info", in the report's order; empty for a quiet run.
std::string found_in(const Application& app, std::string_view settings = "");
Finding finding_of(const Application& app, std::string_view rule);
std::string fix_kinds(const Finding& finding);
std::string code_of(const Finding& finding, std::string_view kind, std::string_view language);

// Sets the total of a SQL metric on the `nth` node of the last query whose name starts so.
void set_sql_metric(Application& app, std::string_view node_name, int nth, std::string_view metric, double total);
// A real run whose log has had each `from` replaced.
Application edited_run(const std::string& name, const std::vector<std::pair<std::string, std::string>>& edits);

}  // namespace skewscope::test
