// How many things ran at once over a period, in equal steps. Adding one costs the same however long it ran.
#pragma once

#include <vector>

#include "analyzer/report/views/viewed_run.h"

namespace skewscope {

class LoadProfile {
 public:
  LoadProfile(Period whole, std::size_t steps);

  void add(Period part, double weight = 1);

  // The mean over each step, to two decimals.
  std::vector<double> means() const;
  // The weighted time of all that was added, within the period.
  double total_ms() const { return total_steps_ * step_ms_; }

 private:
  void change_at(double position, double weight);

  double start_ms_;
  double step_ms_;
  double total_steps_ = 0;
  std::vector<double> changes_;
};

}  // namespace skewscope
