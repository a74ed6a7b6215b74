#include "analyzer/history/time_change.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/model/units.h"
#include "analyzer/stats/estimates.h"

namespace skewscope {
namespace {

// A list from another version may be shorter.
std::int64_t time_at(const std::vector<std::int64_t>& times_ms, std::size_t at) {
  return at < times_ms.size() ? times_ms[at] : 0;
}

template <class Part, std::size_t Count>
void add_part_changes(std::vector<TimeChange>& changes, TimeKind kind, const std::array<std::string_view, Count>& names,
                      const std::vector<std::int64_t>& before_ms, const std::vector<std::int64_t>& after_ms) {
  for (std::size_t at = 0; at < Count; ++at)
    changes.push_back(
        {kind, names.at(at), words_for(static_cast<Part>(at)), time_at(before_ms, at), time_at(after_ms, at)});
}

}  // namespace

std::vector<TimeChange> time_changes(const Outline& before, const Outline& after) {
  std::vector<TimeChange> changes;
  if (before.kinds_ms.empty() || after.kinds_ms.empty()) return changes;
  for (std::size_t at = 0; at < time_kind_names.size(); ++at) {
    const auto kind = static_cast<TimeKind>(at);
    changes.push_back({kind, {}, words_for(kind), time_at(before.kinds_ms, at), time_at(after.kinds_ms, at)});
    if (kind == TimeKind::driver)
      add_part_changes<DriverPhase>(changes, kind, driver_phase_names, before.driver_ms, after.driver_ms);
    if (kind == TimeKind::work)
      add_part_changes<Resource>(changes, kind, resource_names, before.work_ms, after.work_ms);
  }
  std::erase_if(changes, [](const TimeChange& change) { return change.before_ms == 0 && change.after_ms == 0; });
  return changes;
}

std::string largest_time_change(std::span<const TimeChange> changes) {
  // Two runs of one job differ by this much for no reason.
  constexpr double noise_ms = 1000;
  constexpr double noise_share = 0.05;
  double before_ms = 0;
  double added_ms = 0;
  for (const TimeChange& change : changes) {
    if (!change.part.empty()) continue;
    before_ms += real(change.before_ms);
    added_ms += real(change.added_ms());
  }
  // In the direction that the whole run took.
  const auto moved_ms = [&](const TimeChange& change) {
    return real(added_ms < 0 ? -change.added_ms() : change.added_ms());
  };
  const auto largest_of = [&](const auto& is_wanted) {
    const TimeChange* largest = nullptr;
    for (const TimeChange& change : changes) {
      if (is_wanted(change) && (largest == nullptr || moved_ms(change) > moved_ms(*largest))) largest = &change;
    }
    return largest;
  };
  const TimeChange* whole = largest_of([](const TimeChange& change) { return change.part.empty(); });
  if (whole == nullptr || moved_ms(*whole) < std::max(noise_ms, noise_share * before_ms)) return {};
  const TimeChange* part =
      largest_of([&](const TimeChange& change) { return change.kind == whole->kind && !change.part.empty(); });
  const bool is_mostly_one_part = part != nullptr && 2 * moved_ms(*part) > moved_ms(*whole);
  return fmt::format("The time that went to {} {} most, from {} to {}{}.", whole->words.phrase,
                     added_ms < 0 ? "shrank" : "grew", human_time(real(whole->before_ms)),
                     human_time(real(whole->after_ms)),
                     is_mostly_one_part ? fmt::format(", above all that for {}", part->words.phrase) : "");
}

}  // namespace skewscope
