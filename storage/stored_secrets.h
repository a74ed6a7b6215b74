// When a release hides more than the last one did, this takes the secrets out of what is stored beside the runs.
// RunLibrary does the runs themselves. Every step can be repeated, so an interrupted upgrade goes on at the next start.
#pragma once

#include "analyzer/eventlog/build/redactor.h"
#include "storage/runs.h"

namespace skewscope {

bool is_redaction_current(Connection& db);

// Incidents and their messages quote runs, and cannot be derived again.
class StoredTextRedaction {
 public:
  // After a run was redacted again, by a redactor that now knows its secrets.
  void follow_run(Connection& db, const RunRow& before, const RunRow& after, const Redactor& redactor);

 private:
  std::map<std::string, Redactor> last_by_pipeline_;  // a pipeline's runs mostly have the same secrets
};

// Drops what was derived from a run whose facts are damaged, and redacts its name.
void redact_unreadable_run(Connection& db, std::int64_t run_id);

// After the last run: redacts what belongs to none, and erases all older text from the file.
void finish_redaction(Database& database);

}  // namespace skewscope
