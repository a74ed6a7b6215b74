// A quantity that changes in steps over time, such as the number of slots.
#pragma once

#include <span>
#include <utility>
#include <vector>

namespace skewscope {

class StepCurve {
 public:
  struct Step {
    double from_ms = 0;
    double level = 0;
    double area_before = 0;
  };
  using Change = std::pair<double, double>;  // when, and by how much

  StepCurve() = default;
  explicit StepCurve(std::vector<Change> changes);

  std::span<const Step> steps() const { return steps_; }
  // Those that begin after the one time and before the other.
  std::span<const Step> steps_within(double from_ms, double to_ms) const;

  // Zero before the first step.
  double at(double time_ms) const;
  double area(double from_ms, double to_ms) const { return area_until(to_ms) - area_until(from_ms); }
  double mean(double from_ms, double to_ms) const {
    return to_ms > from_ms ? area(from_ms, to_ms) / (to_ms - from_ms) : at(from_ms);
  }

 private:
  const Step* step_at(double time_ms) const;
  double area_until(double time_ms) const;

  std::vector<Step> steps_;
};

}  // namespace skewscope
