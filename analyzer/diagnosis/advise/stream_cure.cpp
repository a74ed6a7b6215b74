#include "analyzer/diagnosis/advise/stream_cure.h"

#include <cmath>

namespace skewscope {
namespace {

// A stream that only matches what arrives never works its backlog off.
constexpr double catch_up_margin = 1.25;

std::int64_t with_margin(double amount) { return rounded(std::ceil(catch_up_margin * amount)); }

StreamCure cure_for_pace(const StreamLag& lag) {
  using enum StreamCure::Kind;
  const RecentBatches& recent = lag.recent;
  const double arrival_ratio = lag.backlog ? lag.backlog->arrival_ratio : 0;
  // It leaves rows unread and yet has time to spare, so a limit holds it back.
  if (lag.backlog && recent.waits) return {raise_limit, with_margin(lag.backlog->capped_rows * arrival_ratio)};
  if (recent.offsets_ms > recent.work_ms) return {quicker_listing};
  if (recent.planning_ms + recent.checkpoint_ms > recent.work_ms) return {larger_batches};
  const double late_ratio = lag.late ? share_of(recent.duration_ms, lag.trigger_ms.value_or(0)) : 0;
  return {more_slots, with_margin(lag.slots * std::max(arrival_ratio, late_ratio))};
}

}  // namespace

std::vector<StreamCure> advise_stream(const StreamLag& lag) {
  // What one store holds with ease. The number of partitions cannot be raised later.
  constexpr double rows_per_store = 500'000;
  std::vector<StreamCure> cures;
  if (lag.state) cures.push_back({StreamCure::Kind::bound_state});
  if (const auto& cost = lag.state_partitions) {
    const double waves = std::max(1.0, std::ceil(cost->rows / rows_per_store / lag.slots));
    cures.push_back({StreamCure::Kind::fewer_state_partitions, rounded(waves * lag.slots)});
  }
  if (lag.backlog || lag.late || cures.empty()) cures.push_back(cure_for_pace(lag));
  return cures;
}

}  // namespace skewscope
