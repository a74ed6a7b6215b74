// Deleting what is old. Nothing is deleted unless a limit is set.
#pragma once

#include <stop_token>

#include "storage/runs.h"

namespace skewscope {

// Zero is no limit.
struct Retention {
  std::int64_t max_age_ms = 0;
  std::int64_t max_bytes = 0;
};

// Called in the transaction that deletes a run, before it goes.
using BeforeDeleting = std::function<void(Connection&, const RunRow&)>;

// Deletes runs from the one that ended first, a transaction each, and never one that is going on. Gives how many.
std::int64_t apply_retention(Database& database, const Retention& retention, const BeforeDeleting& before_deleting = {},
                             const std::stop_token& stop = {});

}  // namespace skewscope
