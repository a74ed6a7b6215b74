// Outlines of the fixtures' runs.
#pragma once

#include "analyzer/history/outline.h"
#include "tests/support/logs.h"

namespace skewscope::test {

inline Outline outline_of_run(const std::string& name) { return outline_of(load_run(name), analyze(load_run(name))); }

// nightly-1 and on. Its join grows skewed on night 5, and slow on night 6.
inline std::vector<Outline> first_nights(int count) {
  std::vector<Outline> runs;
  for (int night = 1; night <= count; ++night) runs.push_back(outline_of_run("nightly-" + std::to_string(night)));
  return runs;
}

}  // namespace skewscope::test
