// Tasks that fail, for made runs.
#pragma once

#include "tests/diagnosis/made_run.h"

namespace skewscope::test {

inline MadeTask failing(int partition, TaskFailure failure, double ms = 1000) {
  return {.ms = ms, .partition = partition, .status = TaskStatus::failed, .failure = std::move(failure)};
}

}  // namespace skewscope::test
