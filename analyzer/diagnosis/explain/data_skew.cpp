// The five causes that lie in the data or the plan.
#include <algorithm>
#include <cmath>

#include "analyzer/diagnosis/explain/holdup.h"
#include "analyzer/diagnosis/plan/steps.h"
#include "analyzer/diagnosis/plan/tables.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

Load load_of(Amounts amounts, bool in_rows) {
  const double typical = typical_amount(amounts);
  return {.amounts = std::move(amounts), .typical = typical, .in_rows = in_rows};
}

double ratio_of(const Load& load, std::size_t position) { return load.amounts[position] / std::max(load.typical, 1.0); }

double written_for(const RunStage& stage, bool in_rows) {
  double written = 0;
  for (const RunStage* producer : stage.producers) {
    // A rerun map task writes its output again, so the mean stands for the sum.
    const TaskTable& tasks = producer->main->tasks;
    double sum = 0;
    double count = 0;
    for (std::size_t row = 0; row < tasks.size(); ++row) {
      if (tasks.status(row) != TaskStatus::success) continue;
      sum += real(tasks.get(in_rows ? Metric::shuffle_write_records : Metric::shuffle_write_bytes, row));
      ++count;
    }
    written += share_of(sum, count) * producer->partitions();
  }
  return written;
}

// A running or killed task has no metrics, but what the map stage wrote and no other task read must be in it.
void infer_unfinished(const StageTasks& tasks, Load& load) {
  std::vector<std::size_t> suspects;
  double finished = 0;
  double read = 0;
  for (std::size_t at = 0; at < tasks.partitions.size(); ++at) {
    const Partition& partition = tasks.partitions[at];
    if (partition.succeeded) {
      ++finished;
      read += std::max(0.0, load.amounts[at]);
    } else if (partition.memory_deaths > 1 || (partition.memory_deaths == 0 && partition.ms > 3 * tasks.typical_ms &&
                                               partition.timed.status() != TaskStatus::failed)) {
      suspects.push_back(at);
    }
  }
  const double unseen = tasks.stage.partitions() - finished - real(suspects.size());
  if (suspects.empty() || tasks.branch != no_node || finished < 2 || unseen > 2 * finished) return;
  const double mean = read / finished;
  const double left = written_for(tasks.stage, load.in_rows) - read - (unseen * mean);
  // The unseen ordinary partitions may well be a quarter larger than those seen.
  if (left < unseen * mean / 4) return;
  for (const std::size_t at : suspects) {
    if (load.amounts[at] >= left / real(suspects.size()) / 2) continue;
    load.amounts[at] = left / real(suspects.size());
    load.inferred = true;
  }
}

// Rows, then bytes.
std::array<Load, 2> input_loads(const StageTasks& tasks) {
  const bool shuffled = tasks.reads_shuffle;
  std::array loads = {
      load_of(amounts_of(tasks.partitions, shuffled ? Metric::shuffle_read_records : Metric::input_records), true),
      load_of(amounts_of(tasks.partitions, shuffled ? Metric::shuffle_read_bytes : Metric::input_bytes), false)};
  for (Load& load : loads) {
    if (shuffled) infer_unfinished(tasks, load);
  }
  return loads;
}

// Rows say more than bytes, which compress well when they share a key, unless the bytes are far more uneven.
const Load& more_uneven(const std::array<Load, 2>& loads, std::size_t position) {
  const bool by_bytes = ratio_of(loads[1], position) > 2 * ratio_of(loads[0], position) && loads[1].typical > 0;
  return by_bytes || loads[0].amounts[position] <= 0 ? loads[1] : loads[0];
}

// The partitions that are both large and slow; none unless their size is what made them slow.
std::vector<std::size_t> heavy_stragglers(const StageTasks& tasks, const Load& load, const RuleOptions& options) {
  const double min_ratio = options["min_data_ratio"];
  std::vector<std::size_t> heavy;
  for (std::size_t at = 0; at < load.amounts.size(); ++at) {
    if (ratio_of(load, at) >= min_ratio && tasks.partitions[at].ms >= 1.5 * tasks.typical_ms) heavy.push_back(at);
  }
  if (heavy.empty()) return {};
  tasks.keep_worst(heavy);
  const Partition& worst = tasks.partitions[heavy.front()];
  const double time_ratio = worst.ms / std::max(tasks.typical_ms, 1.0);
  if (time_ratio < options["min_time_ratio"]) return {};

  std::vector<double> as_large_ms;
  for (std::size_t at = 0; at < load.amounts.size(); ++at) {
    if (at != heavy.front() && load.amounts[at] >= 0.7 * load.amounts[heavy.front()] && tasks.partitions[at].succeeded)
      as_large_ms.push_back(tasks.partitions[at].ms);
  }
  if (!as_large_ms.empty() && std::ranges::max(as_large_ms) * 3 < worst.ms) return {};
  // Sorting and spilling cost more than in proportion, but not without bound.
  const bool spilled = worst.measured && worst.measured[Metric::disk_spill_bytes] > 0;
  const double data_ratio = ratio_of(load, heavy.front());
  return time_ratio <= (spilled ? 20 : 5) * data_ratio ? heavy : std::vector<std::size_t>();
}

// The culprits' extra work, shared among all tasks.
void spread_excess(const StageTasks& tasks, Holdup& holdup) {
  const Partition& worst = tasks.partitions[holdup.worst()];
  holdup.cost = TaskCost::through(holdup.load.typical, tasks.typical_ms, holdup.load.amounts[holdup.worst()], worst.ms);
  holdup.even_ms = tasks.durations();
  double excess_ms = 0;
  for (const std::size_t at : holdup.culprits) {
    excess_ms += std::max(0.0, holdup.even_ms[at] - tasks.typical_ms);
    holdup.even_ms[at] = std::min(holdup.even_ms[at], tasks.typical_ms);
  }
  for (double& ms : holdup.even_ms) ms += excess_ms / real(holdup.even_ms.size());
}

// The culprits' work, shared among all slots.
void spread_over_slots(const StageTasks& tasks, Holdup& holdup) {
  const TaskRef worst = tasks.partitions[holdup.worst()].measured;
  const double worst_ms = tasks.partitions[holdup.worst()].ms;
  double fixed_ms = worst ? std::min(worst_ms, worst[Metric::deserialize_ms] + worst[Metric::scheduler_delay_ms]) : 0;
  if (2 * holdup.culprits.size() < tasks.partitions.size()) fixed_ms = std::min(worst_ms, tasks.typical_ms);
  holdup.cost = {fixed_ms, share_of(worst_ms - fixed_ms, holdup.load.amounts[holdup.worst()])};
  holdup.even_ms = tasks.durations();
  double work_ms = 0;
  for (const std::size_t at : holdup.culprits)
    work_ms += std::max(0.0, std::exchange(holdup.even_ms[at], 0) - fixed_ms);
  const double pieces = std::min(tasks.stage.slots, 100'000.0);
  holdup.even_ms.insert(holdup.even_ms.begin(), static_cast<std::size_t>(pieces), fixed_ms + (work_ms / pieces));
}

std::optional<Holdup> find_memory_deaths(const StageTasks& tasks, const std::array<Load, 2>& loads) {
  const auto& partitions = tasks.partitions;
  const auto is_large = [&](std::size_t at) { return ratio_of(more_uneven(loads, at), at) >= 3; };
  std::vector<std::size_t> dying;
  for (std::size_t at = 0; at < partitions.size(); ++at) {
    const Partition& partition = partitions[at];
    if (partition.memory_deaths == 0) continue;
    // One that went through at last with no more data than the others only stood next to the culprit.
    if (is_large(at) || (partition.memory_deaths > 1 && !partition.succeeded)) dying.push_back(at);
  }
  // Where most partitions die, memory is short for all.
  if (dying.empty() || std::ranges::count_if(partitions, &Partition::succeeded) < 2 * std::ssize(dying))
    return std::nullopt;
  const auto guilt = [&](std::size_t at) {
    return std::tuple(is_large(at), partitions[at].heap_errors, partitions[at].memory_deaths, partitions[at].ms);
  };
  std::ranges::stable_sort(dying, std::greater(), guilt);
  const std::size_t worst = dying.front();
  std::erase_if(dying, [&](std::size_t at) {
    return at != worst &&
           (is_large(at) != is_large(worst) || partitions[at].memory_deaths < partitions[worst].memory_deaths);
  });
  Holdup holdup{.cause = tasks.reads_shuffle ? Cause::hot_key : Cause::uneven_input,
                .confidence = is_large(worst) ? Confidence::high : Confidence::medium,
                .culprits = dying,
                .load = more_uneven(loads, worst),
                .out_of_memory = true};
  spread_excess(tasks, holdup);
  return holdup;
}

// One task where Spark would have cut a splittable file of that size into several.
bool reads_unsplittable_input(const StageTasks& tasks, NodeId scan, double bytes) {
  const PlanIndex& plan = *tasks.stage.plan;
  const Table table = parse_scan(plan[scan]);
  if (table.format == "jdbc") return true;
  const bool is_text = table.format == "csv" || table.format == "json" || table.format == "text";
  constexpr double smallest_split_bytes = 4 * mib;
  return is_text && (bytes > 2 * smallest_split_bytes || table.path.ends_with(".gz"));
}

bool plans_one_task(const StageTasks& tasks, double bytes) {
  const PlanIndex* plan = tasks.stage.plan;
  if (plan == nullptr) {
    // An RDD job shows only that several tasks fed this one.
    return std::ranges::any_of(tasks.stage.producers,
                               [](const RunStage* producer) { return producer->partitions() > 1; });
  }
  for (const NodeId node : tasks.stage.nodes()) {
    if (plan->kind(node) == NodeKind::coalesce && (*plan)[node].text.ends_with(" 1")) return true;
    if (plan->kind(node) == NodeKind::scan && reads_unsplittable_input(tasks, node, bytes)) return true;
  }
  return tasks.reads_shuffle && std::ranges::all_of(plan->exchanges_into(tasks.stage.fragment), [&](NodeId exchange) {
           return read_partitioning((*plan)[exchange]).partitions == 1;
         });
}

std::optional<Holdup> find_single_partition(const StageTasks& tasks, const std::array<Load, 2>& loads) {
  if (tasks.stage.partitions() != 1 || tasks.stage.slots < 2) return std::nullopt;
  Load rows = loads[0];
  if (!tasks.partitions.front().succeeded && tasks.reads_shuffle) {
    rows.amounts.front() = written_for(tasks.stage, true);
    rows.inferred = true;
  }
  double mappers = 0;
  for (const RunStage* producer : tasks.stage.producers) mappers += producer->partitions();
  // A global sum gets one row from each mapper, and could not be spread.
  const double min_rows = std::max(tasks.options(Cause::single_partition)["min_rows"], 2 * mappers);
  if (rows.amounts.front() < min_rows || !plans_one_task(tasks, loads[1].amounts.front())) return std::nullopt;
  Holdup holdup{.cause = Cause::single_partition, .culprits = {0}, .load = std::move(rows)};
  spread_over_slots(tasks, holdup);
  return holdup;
}

// AQE merges empty partitions away, and leaves a handful of tasks that it would have made smaller if it could.
bool is_coalesced_to_few_keys(const StageTasks& tasks, const Load& bytes) {
  const RunStage& stage = tasks.stage;
  if (stage.plan == nullptr || stage.partitions() >= stage.slots) return false;
  const bool coalesced = std::ranges::any_of(stage.nodes(), [&](NodeId node) {
    return stage.plan->kind(node) == NodeKind::shuffle_reader && contains((*stage.plan)[node].text, "coalesced");
  });
  const auto& exchanges = stage.plan->exchanges_into(stage.fragment);
  if (!coalesced || exchanges.empty()) return false;
  if (2 * stage.partitions() > real(read_partitioning((*stage.plan)[exchanges.front()]).partitions)) return false;
  const double target = tasks.run.settings(stage.query).coalescing_target(total_amount(bytes.amounts), stage.slots);
  // Ordinary merged tasks are nearly equal, and just under the target.
  return bytes.typical > 1.3 * target;
}

std::optional<Holdup> find_few_keys(const StageTasks& tasks, const std::array<Load, 2>& loads) {
  const Load& rows = loads[0];
  std::vector<std::size_t> filled;
  std::vector<double> filled_rows;
  for (std::size_t at = 0; at < rows.amounts.size(); ++at) {
    if (rows.amounts[at] <= 0) continue;
    filled.push_back(at);
    filled_rows.push_back(rows.amounts[at]);
  }
  if (filled.empty()) return std::nullopt;
  const RuleOptions options = tasks.options(Cause::few_keys);
  const double empty_share = real(std::ranges::count(rows.amounts, 0.0)) / real(rows.amounts.size());
  if (empty_share <= options["min_empty_share"] && !is_coalesced_to_few_keys(tasks, loads[1])) return std::nullopt;
  // Enough keys to fill the cluster, with one far above the rest, is a hot key.
  const double most_rows = std::ranges::max(filled_rows);
  const bool fills_cluster = real(filled.size()) >= std::max(10.0, std::min(tasks.stage.slots, 30.0));
  if ((fills_cluster && most_rows >= 5 * typical_of(filled_rows)) || most_rows < options["min_rows"])
    return std::nullopt;
  std::ranges::stable_sort(filled, std::greater(), [&](std::size_t at) { return tasks.partitions[at].ms; });
  if (empty_share > 0 && tasks.partitions[filled.front()].ms < 2 * tasks.typical_ms) return std::nullopt;
  Holdup holdup{.cause = Cause::few_keys, .culprits = std::move(filled), .load = rows};
  spread_over_slots(tasks, holdup);
  return holdup;
}

std::optional<Holdup> find_uneven_in(const StageTasks& tasks, const std::array<Load, 2>& loads) {
  const Cause cause = tasks.reads_shuffle ? Cause::hot_key : Cause::uneven_input;
  std::optional<Holdup> found;
  for (const Load& load : loads) {
    std::vector<std::size_t> heavy = heavy_stragglers(tasks, load, tasks.options(cause));
    if (heavy.empty() || (found && &more_uneven(loads, heavy.front()) != &load)) continue;
    const bool is_clear = ratio_of(load, heavy.front()) >= 4 && !load.inferred;
    found = {.cause = cause,
             .confidence = is_clear ? Confidence::high : Confidence::medium,
             .culprits = std::move(heavy),
             .load = load};
  }
  return found;
}

// Each join's and explode's rows from the bottom up, so that the first to multiply them is blamed; then the stage's.
std::vector<Load> output_loads(const StageTasks& tasks) {
  constexpr std::size_t max_nodes = 30;
  std::vector<Load> loads;
  const std::span<const NodeId> nodes = tasks.stage.nodes();
  for (auto node = nodes.rbegin(); node != nodes.rend() && loads.size() < max_nodes; ++node) {
    const NodeKind kind = tasks.stage.plan->kind(*node);
    if (!is_join(kind) && kind != NodeKind::generate) continue;
    Amounts rows = amounts_of(tasks.partitions, tasks.stage, *node, SqlMetric::output_rows);
    if (!rows.empty()) loads.emplace_back(load_of(std::move(rows), true)).node = *node;
  }
  for (const Metric metric : {Metric::shuffle_write_records, Metric::output_records})
    loads.push_back(load_of(amounts_of(tasks.partitions, metric), true));
  for (const Metric metric : {Metric::shuffle_write_bytes, Metric::output_bytes})
    loads.push_back(load_of(amounts_of(tasks.partitions, metric), false));
  for (Load& load : loads) load.is_output = true;
  return loads;
}

std::optional<Holdup> find_uneven_out(const StageTasks& tasks, const std::array<Load, 2>& inputs) {
  const RuleOptions options = tasks.options(Cause::row_explosion);
  std::optional<Holdup> passed_through;
  for (Load& load : output_loads(tasks)) {
    std::vector<std::size_t> heavy = heavy_stragglers(tasks, load, options);
    if (heavy.empty()) continue;
    const std::size_t worst = heavy.front();
    if (load.amounts[worst] < options["min_rows"] * (load.in_rows ? 1 : 100)) continue;
    // Whichever is greater, the skew that came in or the skew that was added, names the cause.
    const double in_ratio = std::max(1.0, ratio_of(more_uneven(inputs, worst), worst));
    const double usual_out = std::max(load.typical, load.in_rows ? inputs[0].typical : inputs[1].typical);
    const double growth = load.amounts[worst] / std::max(usual_out, 1.0) / in_ratio;
    if (growth >= std::max(options["min_data_ratio"], in_ratio))
      return Holdup{.cause = Cause::row_explosion, .culprits = std::move(heavy), .load = std::move(load)};
    // No more rows than came in, but only this task's got past the filter or found a match.
    if (!passed_through && in_ratio < 2 && ratio_of(load, worst) >= 10) {
      passed_through = {.cause = tasks.reads_shuffle ? Cause::row_explosion : Cause::uneven_input,
                        .confidence = Confidence::medium,
                        .culprits = std::move(heavy),
                        .load = std::move(load)};
    }
  }
  return passed_through;
}

}  // namespace

std::optional<Holdup> find_data_skew(const StageTasks& tasks) {
  const std::array<Load, 2> loads = input_loads(tasks);
  if (auto holdup = find_single_partition(tasks, loads)) {
    holdup->out_of_memory = tasks.partitions.front().memory_deaths > 1;
    return holdup;
  }
  if (auto holdup = find_memory_deaths(tasks, loads)) return holdup;
  if (auto holdup = tasks.reads_shuffle ? find_few_keys(tasks, loads) : std::nullopt) return holdup;
  if (tasks.typical_ms <= 0 && tasks.stage.main->complete_tasks == 0) return std::nullopt;

  std::optional<Holdup> uneven_in = find_uneven_in(tasks, loads);
  std::optional<Holdup> uneven_out = find_uneven_out(tasks, loads);
  const auto worst_ms = [&](const std::optional<Holdup>& holdup) { return tasks.partitions[holdup->worst()].ms; };
  std::optional<Holdup>& found =
      uneven_out && (!uneven_in || worst_ms(uneven_out) >= worst_ms(uneven_in)) ? uneven_out : uneven_in;
  if (found) spread_excess(tasks, *found);
  return std::move(found);
}

}  // namespace skewscope
