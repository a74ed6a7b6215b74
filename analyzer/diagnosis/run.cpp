#include "analyzer/diagnosis/run.h"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <map>

#include "analyzer/diagnosis/failures.h"
#include "analyzer/diagnosis/plan/operation.h"
#include "analyzer/model/parallel.h"
#include "analyzer/stats/percentiles.h"

namespace skewscope {
namespace {

// For logs whose executor events are lost.
double peak_concurrency(const TaskTable& tasks) {
  std::vector<double> starts_ms(tasks.size());
  std::vector<double> ends_ms(tasks.size());
  for (std::size_t row = 0; row < tasks.size(); ++row) {
    starts_ms[row] = real(tasks.get(TaskField::launch_ms, row));
    // Spark launches the next task just before it records the last one's end.
    ends_ms[row] = starts_ms[row] + (0.9 * real(tasks.get(TaskField::duration_ms, row)));
  }
  boost::sort::pdqsort(starts_ms.begin(), starts_ms.end());
  boost::sort::pdqsort(ends_ms.begin(), ends_ms.end());
  std::ptrdiff_t peak = 1;
  std::ptrdiff_t started = 0;
  auto first_running = ends_ms.begin();
  for (const double start_ms : starts_ms) {
    while (first_running != ends_ms.end() && *first_running <= start_ms) ++first_running;
    peak = std::max(peak, ++started - (first_running - ends_ms.begin()));
  }
  return real(peak);
}

// A stage with no SQL metrics, as when all its tasks failed, still reads what a known fragment wrote.
NodeId fragment_after_producers(const RunStage& stage, const PlanIndex& plan) {
  for (const RunStage* producer : stage.producers) {
    if (producer->plan == &plan && plan.kind(producer->fragment) == NodeKind::exchange && producer->fragment > 0)
      return plan.fragment_of(plan[producer->fragment].parent);
  }
  return no_node;
}

NodeId fragment_by_scope(const RunStage& stage, const PlanIndex& plan) {
  for (const Rdd& rdd : stage.main->rdds) {
    if (!rdd.scope.view().starts_with("WholeStageCodegen (")) continue;
    for (NodeId node = 0; node < plan.size(); ++node) {
      if (plan[node].name == rdd.scope.view() && !plan.is_copy(node)) return plan.fragment_of(node);
    }
    break;
  }
  return no_node;
}

// The final plan comes last in `plans`, and is tried first.
void link_stage(RunStage& stage, std::span<const std::unique_ptr<const PlanIndex>> plans) {
  const auto take = [&](const PlanIndex* plan, NodeId fragment) {
    if (stage.plan != nullptr || fragment == no_node) return;
    stage.plan = plan;
    stage.fragment = fragment;
  };
  for (auto plan = plans.rbegin(); plan != plans.rend() && stage.plan == nullptr; ++plan)
    take(plan->get(), (*plan)->fragment_run_by(*stage.main));
  if (stage.plan != nullptr || plans.empty() || stage.main->complete_tasks > 0) return;
  take(plans.back().get(), fragment_after_producers(stage, *plans.back()));
  if (stage.plan == nullptr) take(plans.back().get(), fragment_by_scope(stage, *plans.back()));
}

}  // namespace

double RunStage::partitions() const {
  return real(std::ranges::max_element(attempts, {}, &StageAttempt::num_tasks)->num_tasks);
}

double RunStage::total(Metric metric) const {
  double sum = 0;
  for (const StageAttempt& attempt : attempts) sum += real(total_of(attempt, metric));
  return sum;
}

double RunStage::median(Metric metric) const {
  return real(skewscope::median(values_of(main->tasks, metric, successful_rows(main->tasks))));
}

std::span<const NodeId> RunStage::nodes() const {
  return plan == nullptr ? std::span<const NodeId>() : plan->nodes_of(fragment);
}

std::pair<double, double> span_of(const StageAttempt& attempt) {
  if (attempt.submitted_ms && attempt.completed_ms)
    return {real(*attempt.submitted_ms), real(std::max(*attempt.submitted_ms, *attempt.completed_ms))};
  const TaskTable& tasks = attempt.tasks;
  if (tasks.size() == 0) return {};
  double start_ms = real(attempt.submitted_ms.value_or(tasks.get(TaskField::launch_ms, 0)));
  double end_ms = start_ms;
  for (std::size_t row = 0; row < tasks.size(); ++row) {
    const double launch_ms = real(tasks.get(TaskField::launch_ms, row));
    start_ms = std::min(start_ms, launch_ms);
    end_ms = std::max(end_ms, launch_ms + real(tasks.get(TaskField::duration_ms, row)));
  }
  return {start_ms, end_ms};
}

Run::Run(const Application& app) : app_(&app), signs_(app.failures.size()) {
  std::ranges::transform(app.failures, signs_.begin(), signs_in);
  measure_capacity();
  for (auto first = app.stages.begin(); first != app.stages.end();) {
    const auto last = std::find_if(first, app.stages.end(), [&](const StageAttempt& attempt) {
      return attempt.key.stage_id != first->key.stage_id;
    });
    add_stage({first, last});
    first = last;
  }
  measure_busy_time();
  link_producers();
  link_plans();
}

void Run::add_stage(std::span<const StageAttempt> attempts) {
  RunStage stage{.attempts = attempts};
  for (const StageAttempt& attempt : attempts) {
    if (attempt.tasks.size() == 0) continue;
    const auto [start_ms, end_ms] = span_of(attempt);
    if (stage.main == nullptr) stage.start_ms = start_ms;
    if (stage.main == nullptr || attempt.tasks.size() > stage.main->tasks.size()) stage.main = &attempt;
    stage.end_ms = std::max(stage.end_ms, end_ms);
    stage.wall_ms += end_ms - start_ms;
    const Column& durations = attempt.tasks.column(TaskField::duration_ms);
    stage.tasks_run += real(durations.size());
    for (std::size_t row = 0; row < durations.size(); ++row) {
      const double ms = real(durations[row]);
      stage.task_ms += ms;
      stage.longest_ms = std::max(stage.longest_ms, ms);
    }
  }
  if (stage.main == nullptr) return;
  if (stage.main->query_id) stage.query = app_->find_query(*stage.main->query_id);
  stage.slots = slots_during(stage);
  stages_.push_back(std::move(stage));
}

void Run::measure_capacity() {
  std::map<double, double> changes;
  for (const Executor& executor : app_->executors) {
    if (executor.slots <= 0) continue;
    changes[real(executor.added_ms)] += executor.slots;
    if (executor.removed_ms) changes[real(std::max(executor.added_ms, *executor.removed_ms))] -= executor.slots;
  }
  CapacityStep last{0, 0, 0};
  for (const auto& [time_ms, change] : changes) {
    last = {time_ms, last.slots + change, last.slot_ms_before + (last.slots * (time_ms - last.from_ms))};
    capacity_.push_back(last);
  }
}

double Run::slots_during(const RunStage& stage) const {
  // Enough steps to see a cluster grow, and few enough that no log makes this quadratic.
  constexpr std::ptrdiff_t max_steps = 256;
  auto first = std::ranges::upper_bound(capacity_, stage.start_ms, {}, &CapacityStep::from_ms);
  const auto last = std::ranges::upper_bound(capacity_, stage.end_ms, {}, &CapacityStep::from_ms);
  if (first != capacity_.begin()) --first;
  double slots = 0;
  for (auto step = std::max(first, last - std::min(max_steps, last - capacity_.begin())); step < last; ++step)
    slots = std::max(slots, step->slots);
  constexpr double measuring_error = 1.2;
  return slots * measuring_error < stage.parallelism() ? std::max(slots, peak_concurrency(stage.main->tasks)) : slots;
}

double Run::peak_slots() const {
  double slots = 1;
  for (const RunStage& stage : stages_) slots = std::max(slots, stage.slots);
  return slots;
}

double Run::slot_ms(double from_ms, double to_ms) const {
  const auto until = [&](double time_ms) {
    const auto next = std::ranges::upper_bound(capacity_, time_ms, {}, &CapacityStep::from_ms);
    if (next == capacity_.begin()) return 0.0;
    const CapacityStep& step = *std::prev(next);
    return step.slot_ms_before + (step.slots * (time_ms - step.from_ms));
  };
  return until(to_ms) - until(from_ms);
}

void Run::measure_busy_time() {
  std::vector<std::pair<double, double>> spans;
  for (const StageAttempt& attempt : app_->stages) {
    if (attempt.tasks.size() > 0) spans.push_back(span_of(attempt));
  }
  busy_ms_ = covered_ms(std::move(spans));
}

void Run::link_producers() {
  boost::unordered_flat_map<std::int32_t, const RunStage*> by_output;
  for (RunStage& stage : stages_) {
    for (const std::int32_t rdd_id : stage.main->input_rdd_ids) {
      if (const auto found = by_output.find(rdd_id); found != by_output.end()) stage.producers.push_back(found->second);
    }
    if (!stage.main->rdds.empty()) by_output.try_emplace(stage.main->rdds.front().id, &stage);
  }
}

void Run::link_plans() {
  std::vector<std::pair<const Query*, const Plan*>> wanted;
  boost::unordered_flat_map<const Query*, std::pair<std::size_t, std::size_t>> ranges;
  for (const RunStage& stage : stages_) {
    if (stage.query == nullptr || ranges.contains(stage.query)) continue;
    const std::size_t first = wanted.size();
    for (const Plan& plan : stage.query->plans) {
      if (plan.size() > 0) wanted.emplace_back(stage.query, &plan);
    }
    ranges[stage.query] = {first, wanted.size() - first};
  }
  constexpr std::size_t tasks_like_a_node = 20;
  std::size_t nodes = 0;
  for (const auto& [query, plan] : wanted) nodes += plan->nodes.size();
  plans_.resize(wanted.size());
  for_each_index(wanted.size(), tasks_like_a_node * nodes, [&](std::size_t at) {
    plans_[at] = std::make_unique<const PlanIndex>(*wanted[at].first, *wanted[at].second);
  });
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    if (at + 1 == wanted.size() || wanted[at + 1].first != wanted[at].first) final_plans_.push_back(plans_[at].get());
  }

  for (RunStage& stage : stages_) {
    if (stage.query == nullptr) continue;
    const auto [first, count] = ranges.at(stage.query);
    link_stage(stage, std::span(plans_).subspan(first, count));
  }
  for_each_index(stages_.size(), tasks_like_a_stage * stages_.size(), [&](std::size_t at) {
    RunStage& stage = stages_[at];
    if (stage.plan != nullptr) stage.label = fragment_label(*stage.plan, stage.fragment);
    if (stage.label.empty()) stage.label = stage.main->name.view();
  });
}

const RunStage* Run::find_stage(std::int32_t stage_id) const {
  const auto found = std::ranges::lower_bound(stages_, stage_id, {}, &RunStage::id);
  return found != stages_.end() && found->id() == stage_id ? &*found : nullptr;
}

const RunStage* Run::writer_of(const RunStage& reader, NodeId exchange) {
  const auto wrote_it = [&](const RunStage* producer) {
    return std::ranges::any_of(
        std::array{SqlMetric::shuffle_bytes_written, SqlMetric::data_bytes}, [&](SqlMetric metric) {
          return std::ranges::any_of(reader.plan->accumulators(exchange, metric),
                                     [&](std::int64_t id) { return producer->main->find_accumulator(id) != nullptr; });
        });
  };
  const auto found = std::ranges::find_if(reader.producers, wrote_it);
  return found == reader.producers.end() ? nullptr : *found;
}

void Run::set_cause(const RunStage& stage, Cause cause, bool died_of_skew) {
  RunStage& own = stages_[static_cast<std::size_t>(&stage - stages_.data())];
  own.cause = cause;
  own.died_of_skew = died_of_skew;
}

}  // namespace skewscope
