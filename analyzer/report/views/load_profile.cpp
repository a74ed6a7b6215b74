#include "analyzer/report/views/load_profile.h"

#include <cmath>

namespace skewscope {

// A change at the very end touches the two entries past the last step.
constexpr std::size_t spare_load_steps = 2;

LoadProfile::LoadProfile(Period whole, std::size_t steps)
    : start_ms_(static_cast<double>(whole.start_ms)),
      step_ms_(std::max(1.0, static_cast<double>(whole.length_ms())) / static_cast<double>(steps)),
      changes_(steps + spare_load_steps) {}

void LoadProfile::add(Period part, double weight) {
  const auto position_of = [this](std::int64_t time_ms) {
    return std::clamp((static_cast<double>(time_ms) - start_ms_) / step_ms_, 0.0,
                      static_cast<double>(changes_.size() - spare_load_steps));
  };
  const double start = position_of(part.start_ms);
  const double end = position_of(part.end_ms);
  if (end <= start) return;
  change_at(start, weight);
  change_at(end, -weight);
  total_steps_ += (end - start) * weight;
}

// The step that holds the position gets the part of the change that falls within it, and the next the rest.
void LoadProfile::change_at(double position, double weight) {
  const auto step = static_cast<std::size_t>(position);
  const double before = position - static_cast<double>(step);
  changes_[step] += weight * (1 - before);
  changes_[step + 1] += weight * before;
}

std::vector<double> LoadProfile::means() const {
  std::vector<double> means(changes_.size() - spare_load_steps);
  double level = 0;
  for (std::size_t step = 0; step < means.size(); ++step) {
    level += changes_[step];
    means[step] = std::abs(std::round(level * 100) / 100);
  }
  return means;
}

}  // namespace skewscope
