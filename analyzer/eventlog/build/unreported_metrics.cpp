#include "analyzer/eventlog/build/unreported_metrics.h"

#include <algorithm>

namespace skewscope {
namespace {

bool ran_on_photon(const Application& app) {
  return std::ranges::any_of(app.queries, [](const Query& query) {
    return !query.plans.empty() && std::ranges::any_of(query.plans.back().nodes, [](const PlanNode& node) {
      return node.name.starts_with("Photon");
    });
  });
}

bool is_always_zero(const Application& app, Metric metric) {
  return std::ranges::all_of(app.stages, [&](const StageAttempt& stage) {
    return stage.tasks.size() == 0 || (stage.tasks.column(metric).is_constant() && stage.tasks.get(metric, 0) == 0);
  });
}

}  // namespace

MetricSet unreported_metrics(const Application& app, MetricSet logged) {
  const bool any_succeeded =
      std::ranges::any_of(app.stages, [](const StageAttempt& stage) { return stage.complete_tasks > 0; });
  if (!any_succeeded) return 0;
  MetricSet unreported = all_logged_metrics & ~logged;
  // Photon works outside the JVM, and leaves these at zero.
  if (ran_on_photon(app)) {
    for (const Metric metric : {Metric::peak_memory_bytes, Metric::shuffle_write_ns}) {
      if (is_always_zero(app, metric)) unreported |= bit_of(metric);
    }
  }
  return unreported;
}

}  // namespace skewscope
