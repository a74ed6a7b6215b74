#include "analyzer/diagnosis/measure/spenders.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/diagnosis/measure/task_work.h"
#include "analyzer/diagnosis/measure/user_code.h"
#include "analyzer/diagnosis/plan/operation.h"
#include "analyzer/model/stream_names.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// As many as a reader takes in at a glance. The stage and query lists have the rest.
constexpr std::size_t spenders_listed = 5;

// Those that lead in wall-clock time, and any that lead only in core time.
template <class Entry>
void keep_greatest(std::vector<Entry>& entries) {
  const auto lead = [&](std::size_t first, std::size_t count, double Entry::* amount) {
    const auto begin = entries.begin() + static_cast<std::ptrdiff_t>(std::min(first, entries.size()));
    const auto end = entries.begin() + static_cast<std::ptrdiff_t>(std::min(first + count, entries.size()));
    std::ranges::partial_sort(begin, end, entries.end(), std::greater(), amount);
  };
  std::erase_if(entries, [](const Entry& entry) { return entry.ms < 1; });
  lead(0, spenders_listed, &Entry::ms);
  if (entries.size() <= spenders_listed) return;
  lead(spenders_listed, 1, &Entry::core_ms);
  const bool uses_most = std::ranges::max_element(entries, {}, &Entry::core_ms) - entries.begin() == spenders_listed;
  entries.resize(spenders_listed + (uses_most ? 1 : 0));
}

// Labels cost more than all the rest, so they are made only for those that are kept.
struct Tally {
  double ms = 0;
  double core_ms = 0;
  const StageTime* longest = nullptr;  // of its stages
  std::int64_t query_id = 0;
  NodeId node = no_node;
  bool with_untimed = false;
};

const StageAttempt& first_attempt_of(const Run& run, const StageTime& time) {
  return run.app().attempts_of(time.stage_id).front();
}

std::string stage_label_of(const Run& run, const StageTime& time) {
  const RunStage* stage = run.find_stage(time.stage_id);
  return stage != nullptr ? stage->label : plain_name_of(first_attempt_of(run, time));
}

std::vector<Spender> top_stages(const Run& run, const TimeAccount& account) {
  std::vector<Tally> tallies;
  tallies.reserve(account.stages.size());
  for (const StageTime& time : account.stages) tallies.push_back({time.kinds.total(), time.core_ms, &time});
  keep_greatest(tallies);
  std::vector<Spender> spenders;
  spenders.reserve(tallies.size());
  for (const Tally& tally : tallies) {
    const StageTime& time = *tally.longest;
    spenders.push_back(
        {stage_label_of(run, time), first_attempt_of(run, time).query_id, time.stage_id, {}, tally.ms, tally.core_ms});
  }
  return spenders;
}

// Of a query that ran no stage.
std::string command_label(const Query& query) {
  constexpr std::size_t max_label_bytes = 120;
  const std::string title = title_in(query.description.view());
  const bool has_plan = !query.plans.empty() && query.plans.back().size() > 0;
  return first_line(title.empty() && has_plan ? query.plans.back()[0].name : title, max_label_bytes);
}

// A query is named by its longest stage, since Spark's own name for it is seldom more than a line of Py4J.
std::vector<Spender> top_queries(const Run& run, const TimeAccount& account) {
  const std::vector<Query>& queries = run.app().queries;
  std::vector<Tally> tallies(queries.size());
  const auto tally_of = [&](std::optional<std::int64_t> id) -> Tally* {
    const Query* query = id ? run.app().find_query(*id) : nullptr;
    return query != nullptr ? &tallies[static_cast<std::size_t>(query - queries.data())] : nullptr;
  };
  for (std::size_t at = 0; at < queries.size(); ++at) tallies[at].query_id = queries[at].id;
  for (const StageTime& time : account.stages) {
    Tally* tally = tally_of(first_attempt_of(run, time).query_id);
    if (tally == nullptr) continue;
    tally->ms += time.kinds.total();
    tally->core_ms += time.core_ms;
    if (tally->longest == nullptr || time.kinds.total() > tally->longest->kinds.total()) tally->longest = &time;
  }
  for (const DriverPause& pause : account.pauses) {
    if (Tally* tally = tally_of(pause.query_id)) tally->ms += pause.ms();
  }
  keep_greatest(tallies);
  std::vector<Spender> spenders;
  spenders.reserve(tallies.size());
  for (const Tally& tally : tallies) {
    const Query& query = *run.app().find_query(tally.query_id);
    const std::string label = tally.longest != nullptr ? stage_label_of(run, *tally.longest) : command_label(query);
    spenders.push_back({with_batch(query.description.view(), label), tally.query_id, {}, {}, tally.ms, tally.core_ms});
  }
  return spenders;
}

// What no operator's own timer covers goes to the one that the stage is named for.
void tally_operators(const RunStage& stage, const StageTime& time, std::vector<Tally>& tallies) {
  const std::size_t first = tallies.size();
  const double work_ms = time.kinds[TimeKind::work];
  const double core_ms = time.core_ms * share_of(work_ms, work_ms + time.kinds[TimeKind::wasted]);
  double left = 1;
  const auto add = [&](NodeId node, double share) -> Tally& {
    auto own =
        std::ranges::find(tallies.begin() + static_cast<std::ptrdiff_t>(first), tallies.end(), node, &Tally::node);
    if (own == tallies.end()) own = tallies.insert(own, {.longest = &time, .node = node});
    own->ms += share * work_ms;
    own->core_ms += share * core_ms;
    left -= share;
    return *own;
  };
  for (const OperatorTime& timed : timed_operators(stage)) {
    // Photon's spill time is a part of its exclusive time.
    if (timed.resource != Resource::spill) add(timed.node, std::min(left, share_of(timed.task_ms, stage.task_ms)));
  }
  const NodeId principal = principal_node(*stage.plan, stage.fragment);
  if (principal != no_node && left > 0) add(principal, left).with_untimed = true;
}

std::string operator_label(const RunStage& stage, const Tally& tally) {
  const NodeKind kind = stage.plan->kind(tally.node);
  if (tally.with_untimed || kind == NodeKind::scan || kind == NodeKind::write || is_join(kind))
    return label_of(*stage.plan, tally.node);
  if (kind == NodeKind::exchange)
    return fmt::format("shuffle {} {}", tally.node == stage.fragment ? "write after" : "read for", stage.label);
  constexpr std::size_t max_node_name_bytes = 60;
  return fmt::format("{} in {}", first_line((*stage.plan)[tally.node].name, max_node_name_bytes), stage.label);
}

std::vector<Spender> top_operators(const Run& run, const TimeAccount& account) {
  // No operator took more than its stage did, so the longest stages hold the longest operators.
  constexpr std::size_t stages_searched = 200;
  std::vector<const StageTime*> times;
  times.reserve(account.stages.size());
  for (const StageTime& time : account.stages) times.push_back(&time);
  const auto searched = times.begin() + static_cast<std::ptrdiff_t>(std::min(times.size(), stages_searched));
  std::ranges::partial_sort(times, searched, std::greater(),
                            [](const StageTime* time) { return time->kinds[TimeKind::work]; });
  std::vector<Tally> tallies;
  for (const StageTime* time : std::span(times.begin(), searched)) {
    const RunStage* stage = run.find_stage(time->stage_id);
    if (stage != nullptr && stage->plan != nullptr) tally_operators(*stage, *time, tallies);
  }
  keep_greatest(tallies);
  std::vector<Spender> spenders;
  spenders.reserve(tallies.size());
  for (const Tally& tally : tallies) {
    const RunStage& stage = *run.find_stage(tally.longest->stage_id);
    spenders.push_back({operator_label(stage, tally), stage.query->id, stage.id(),
                        stage.plan->is_final() ? std::optional(tally.node) : std::nullopt, tally.ms, tally.core_ms,
                        tally.with_untimed});
  }
  return spenders;
}

}  // namespace

void name_spenders(const Run& run, TimeAccount& account) {
  account.top_queries = top_queries(run, account);
  account.top_stages = top_stages(run, account);
  account.top_operators = top_operators(run, account);
}

}  // namespace skewscope
