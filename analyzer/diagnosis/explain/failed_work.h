// Why a stage, query, stream or the whole run failed, where no other rule is to blame.
#pragma once

#include "analyzer/diagnosis/explain/failures.h"
#include "analyzer/diagnosis/measure/user_code.h"

namespace skewscope {

// An error with all that can be read from it.
struct ReadError {
  ErrorParts parts;
  std::optional<CodePlace> place;
  Shortage shortage = Shortage::none;
  bool is_fetch = false;
  bool is_python_crash = false;
  double tasks = 0;  // that failed with its like
};

struct FailedWork {
  EndKind kind = EndKind::job_failed;
  ReadError error;
  const Job* job = nullptr;
  const StreamingQuery* stream = nullptr;
  bool was_restarted = false;  // of a stream
  double others = 0;           // further queries or streams that failed
  double executors_lost = 0;   // before a shutdown
};

std::vector<Found<FailedWork>> explain_failed_work(const Inquiry& inquiry);

struct RetriedWork {
  Waste waste;
  ReadError error;
};

std::vector<Found<RetriedWork>> explain_retry_waste(const Inquiry& inquiry);

struct LostRaces {
  Waste waste;
  double task_share = 0;
};

std::vector<Found<LostRaces>> explain_speculation_waste(const Inquiry& inquiry);

// The query that ran the driver out of memory, which is driver-memory's to tell.
bool exhausted_driver(const Query& query);

}  // namespace skewscope
