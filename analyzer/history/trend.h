// Each run of a pipeline against the healthy runs before it. docs/history.md gives the method.
#pragma once

#include <span>

#include "analyzer/history/compare.h"

namespace skewscope {

// How many earlier runs can bear on a run's judgement.
constexpr std::size_t trend_window_runs = 30;
// Fewer runs cannot tell a change from noise.
constexpr std::size_t min_baseline_runs = 3;

struct GrownSkew {
  std::string step;
  double usual_row_skew = 1;
  double usual_share = 0;
};

// What is usual for the runs that follow some healthy ones.
struct Usual {
  std::size_t last_healthy = 0;  // its position among the runs
  std::int64_t duration_ms = 0;
  std::int64_t longest_job_ms = 0;
};

struct Judgement {
  std::optional<Usual> usual;  // nothing until there are enough healthy runs, or skew has grown
  std::size_t baseline_runs = 0;
  bool regression = false;
  std::vector<GrownSkew> grown;
  std::vector<Change> changes;  // since the run before

  const GrownSkew* find_grown(std::string_view step) const;
};

// Runs of one job share steps, even after a change of plan. A pipeline that was named by hand may hold others.
bool is_same_job(const Outline& run, const Outline& earlier);

// The runs come in the order they started. One judgement each.
std::vector<Judgement> judge_runs(std::span<const Outline> runs);

// The first of the unbroken series of runs, up to the last, in which the step is more skewed than usual.
std::optional<std::size_t> onset_of(std::span<const Outline> runs, std::span<const Judgement> judgements,
                                    std::string_view step);

// "Skew in `...` began on ...; the runtime followed on ...". Nothing while both are as usual.
std::optional<std::string> trend_change(std::span<const Outline> runs, std::span<const Judgement> judgements);

// "5 December 2026 at 02:00 UTC": a whole instant, which pages rewrite in the time zone of their reader.
std::string day_of_run(std::span<const Outline> runs, std::size_t position);

}  // namespace skewscope
