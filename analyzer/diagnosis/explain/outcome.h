// How a run ended. Spark logs only that it did, so this is read from the last things that it tried.
#pragma once

#include <vector>

#include "analyzer/diagnosis/cause.h"
#include "analyzer/model/application.h"

namespace skewscope {

// Of several that apply, the last is the cause of the others.
enum class EndKind : std::uint8_t {
  no_failure,
  exit_code,
  cancelled,
  shut_down,
  query_failed,
  stream_died,
  job_failed
};

struct Ending {
  RunOutcome outcome = RunOutcome::succeeded;
  EndKind kind = EndKind::no_failure;
  const Job* job = nullptr;  // whichever of these the kind names
  const Query* query = nullptr;
  const StreamingQuery* stream = nullptr;
  std::vector<std::int32_t> fatal_job_ids;  // sorted: those that failed with no recovery
};

Ending ending_of(const Application& app);
inline RunOutcome outcome_of(const Application& app) { return ending_of(app).outcome; }

// Its query finished without it, as when AQE finds the other side of a join empty.
bool was_unneeded(const Application& app, const Job& job);
// The stream whose batch it ran, if any.
const StreamingQuery* stream_running(const Application& app, const Query& query);
// It ended with an error of its own, and not because it was stopped.
bool has_died(const StreamingQuery& stream);

}  // namespace skewscope
