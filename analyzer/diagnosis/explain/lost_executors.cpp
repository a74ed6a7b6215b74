#include "analyzer/diagnosis/explain/lost_executors.h"

#include <algorithm>
#include <map>
#include <set>

namespace skewscope {
namespace {

std::vector<std::string> excluded_names(const Application& app, bool of_nodes) {
  std::set<std::string_view> seen;
  std::vector<std::string> names;
  for (const Exclusion& exclusion : app.exclusions) {
    if (exclusion.is_node == of_nodes && seen.insert(exclusion.name).second) names.push_back(exclusion.name);
  }
  return names;
}

// Those that took work, and of those the first of the commonest kind.
void rank_by_telling(std::vector<LostExecutor>& lost) {
  std::map<ExitKind, int> counts;
  for (const LostExecutor& each : lost) ++counts[each.exit.kind];
  std::ranges::stable_sort(lost, std::greater(), [&](const LostExecutor& each) {
    return std::tuple(each.took_work(), each.exit.kind != ExitKind::released, counts[each.exit.kind]);
  });
}

}  // namespace

std::vector<Found<ExecutorLosses>> explain_lost_executors(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const Setbacks setbacks = setbacks_of(run, inquiry.causes);
  Found<ExecutorLosses> found{setbacks.blamed_on(run, Blame::executor),
                              {.redone = setbacks.waste_of(Blame::executor),
                               .excluded_executors = excluded_names(run.app(), false),
                               .excluded_nodes = excluded_names(run.app(), true)}};
  ExecutorLosses& facts = found.facts;
  std::ranges::copy_if(setbacks.executors, std::back_inserter(facts.lost),
                       [](const LostExecutor& lost) { return lost.blame == Blame::executor; });
  if (facts.lost.empty() && facts.excluded_executors.empty() && facts.excluded_nodes.empty()) return {};
  rank_by_telling(facts.lost);
  facts.failed_stage = found.severity > Severity::info;
  // Which stage was running is chance, and a place would make each night's loss another incident.
  if (!facts.failed_stage) found.stages.clear();
  found.confidence = Confidence::high;
  // Dynamic allocation now and then releases an executor just as it is given a task, which is no fault.
  const bool is_fault = !facts.lost.empty() && facts.lost.front().exit.kind != ExitKind::released;
  const bool is_felt = facts.redone.tasks > 0 && found.lost_ms >= inquiry.options["min_redone_share"] * run.busy_ms();
  found.severity = std::max({found.severity, is_fault && is_felt ? Severity::warning : Severity::info,
                             severity_of(run, inquiry.options, found.lost_ms).value_or(Severity::info)});
  return {std::move(found)};
}

}  // namespace skewscope
