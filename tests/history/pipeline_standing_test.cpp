#include "analyzer/history/pipeline_standing.h"

#include <doctest/doctest.h>

#include "analyzer/model/text.h"
#include "tests/history/outlines.h"

namespace skewscope::test {
namespace {

PipelineStanding standing_after(const std::vector<Outline>& runs, RunState state = RunState::succeeded) {
  return pipeline_standing(runs, judge_runs(runs), state);
}

}  // namespace

TEST_CASE("only a pipeline whose latest run ended well, with no warning, is as usual") {
  std::vector<Outline> runs = first_nights(4);
  CHECK(standing_after(runs).headline.starts_with("Skew and runtime are as usual"));
  CHECK_FALSE(standing_after(runs).severity);
  CHECK(standing_after(first_nights(2)).severity == Severity::info);

  runs.back().outcome = RunOutcome::incomplete;
  CHECK(standing_after(runs, RunState::running).headline.starts_with("The latest run is still going on. A healthy"));
  CHECK(standing_after(runs, RunState::abandoned).severity == Severity::warning);

  const PipelineStanding skewed = standing_after(std::vector(5, outline_of_run("null-key")));
  CHECK(skewed.headline.starts_with("The last 5 runs all have the same trouble."));
  CHECK(skewed.severity == Severity::critical);
}

TEST_CASE("a failed latest run is told first, whatever the trend") {
  for (const int nights : {1, 4, 6}) {
    std::vector<Outline> runs = first_nights(nights);
    runs.back().outcome = RunOutcome::failed;
    const PipelineStanding standing = standing_after(runs, RunState::failed);
    CHECK(standing.headline.starts_with("The latest run failed. "));
    CHECK(contains(standing.headline, "began on") == (nights == 6));
    CHECK(standing.severity == Severity::critical);
  }
}

TEST_CASE("a bad run is compared with the last healthy one, and its mended rerun with the bad one") {
  std::vector<Outline> runs = first_nights(6);
  CHECK(run_to_compare_with(runs) == 3);
  runs.push_back(outline_of_run("nightly-2"));
  CHECK(run_to_compare_with(runs) == 5);
  runs.push_back(outline_of_run("nightly-3"));
  CHECK(run_to_compare_with(runs) == 6);
}

}  // namespace skewscope::test
