#include "analyzer/stats/step_curve.h"

#include <algorithm>

namespace skewscope {

StepCurve::StepCurve(std::vector<Change> changes) {
  std::ranges::sort(changes);
  Step last;
  for (const auto& [time_ms, change] : changes) {
    last = {time_ms, last.level + change, last.area_before + (last.level * (time_ms - last.from_ms))};
    if (!steps_.empty() && steps_.back().from_ms == time_ms) steps_.pop_back();
    steps_.push_back(last);
  }
}

std::span<const StepCurve::Step> StepCurve::steps_within(double from_ms, double to_ms) const {
  const auto first = std::ranges::upper_bound(steps_, from_ms, {}, &Step::from_ms);
  return {first, std::ranges::lower_bound(first, steps_.end(), to_ms, {}, &Step::from_ms)};
}

const StepCurve::Step* StepCurve::step_at(double time_ms) const {
  const auto next = std::ranges::upper_bound(steps_, time_ms, {}, &Step::from_ms);
  return next == steps_.begin() ? nullptr : &*std::prev(next);
}

double StepCurve::at(double time_ms) const {
  const Step* step = step_at(time_ms);
  return step == nullptr ? 0 : step->level;
}

double StepCurve::area_until(double time_ms) const {
  const Step* step = step_at(time_ms);
  return step == nullptr ? 0 : step->area_before + (step->level * (time_ms - step->from_ms));
}

}  // namespace skewscope
