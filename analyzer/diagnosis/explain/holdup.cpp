#include "analyzer/diagnosis/explain/holdup.h"

#include <algorithm>

#include "analyzer/stats/schedule.h"

namespace skewscope {
namespace {

void keep_longest_branch(StageTasks& tasks) {
  const RunStage& stage = tasks.stage;
  const auto is_union = [&](NodeId node) { return stage.plan->kind(node) == NodeKind::union_all; };
  const auto top = std::ranges::find_if(stage.nodes(), is_union);
  if (top == stage.nodes().end()) return;
  const auto longest = static_cast<std::size_t>(std::ranges::max_element(tasks.partitions, {}, &Partition::ms) -
                                                tasks.partitions.begin());
  std::vector<NodeId> leaves = stage.plan->exchanges_into(stage.fragment);
  std::ranges::copy_if(stage.nodes(), std::back_inserter(leaves),
                       [&](NodeId node) { return stage.plan->kind(node) == NodeKind::scan; });
  constexpr std::size_t max_branches = 200;
  leaves.resize(std::min(leaves.size(), max_branches));
  for (const NodeId leaf : leaves) {
    const bool is_scan = stage.plan->kind(leaf) == NodeKind::scan;
    const Amounts rows =
        amounts_of(tasks.partitions, stage, leaf, is_scan ? SqlMetric::output_rows : SqlMetric::shuffle_records_read);
    if (rows.empty() || rows[longest] <= 0) continue;
    // A branch's tasks are consecutive, and its empty ones lie among them.
    const auto has_rows = [](double amount) { return amount > 0; };
    const auto first = tasks.partitions.begin() + (std::ranges::find_if(rows, has_rows) - rows.begin());
    const auto last =
        tasks.partitions.end() - (std::ranges::find_if(rows.rbegin(), rows.rend(), has_rows) - rows.rbegin());
    for (auto other = tasks.partitions.begin(); other != tasks.partitions.end(); ++other) {
      if (other < first || other >= last) tasks.other_branches_ms.push_back(other->ms);
    }
    tasks.partitions = std::vector(first, last);
    tasks.branch = leaf;
    return;
  }
}

double stage_ms(const StageTasks& tasks, std::vector<double> task_ms) {
  task_ms.insert(task_ms.end(), tasks.other_branches_ms.begin(), tasks.other_branches_ms.end());
  return replay_tasks(task_ms, tasks.stage.capacity);
}

void measure_loss(const StageTasks& tasks, Holdup& holdup) {
  holdup.lost_ms =
      std::clamp(stage_ms(tasks, tasks.durations()) - stage_ms(tasks, holdup.even_ms), 0.0, tasks.stage.wall_ms);
  if (!holdup.out_of_memory) return;
  // Everything but one clean pass over the other partitions went into dying and retrying.
  const double clean_ms = tasks.typical_ms * tasks.stage.partitions() / tasks.stage.slots;
  holdup.lost_ms = std::max(holdup.lost_ms, tasks.stage.end_ms - tasks.stage.start_ms - clean_ms);
}

}  // namespace

std::vector<double> StageTasks::durations() const {
  std::vector<double> all;
  all.reserve(partitions.size());
  for (const Partition& partition : partitions) all.push_back(partition.ms);
  return all;
}

void StageTasks::keep_worst(std::vector<std::size_t>& positions) const {
  const auto delay_ms = [&](std::size_t at) { return partitions[at].ms - typical_ms; };
  std::ranges::stable_sort(positions, std::greater(), delay_ms);
  const double least_ms =
      positions.empty() ? 0 : std::min(delay_ms(positions.front()) / 8, delay_ms(positions.front()));
  std::erase_if(positions, [&](std::size_t at) { return delay_ms(at) < least_ms; });
}

StageTasks tasks_of(const Run& run, const RunStage& stage, const Thresholds& thresholds) {
  StageTasks tasks{.run = run, .stage = stage, .thresholds = thresholds, .partitions = partitions_of(run, stage)};
  if (tasks.partitions.empty()) return tasks;
  keep_longest_branch(tasks);
  std::vector<double> finished_ms;
  std::size_t scanning = 0;
  for (const Partition& partition : tasks.partitions) {
    if (!partition.succeeded) continue;
    finished_ms.push_back(partition.ms);
    const TaskRef task = partition.measured;
    tasks.reads_shuffle |= task[Metric::shuffle_read_records] + task[Metric::shuffle_read_bytes] > 0;
    scanning += task[Metric::input_records] > 0 ? 1 : 0;
  }
  // Photon's scans read their broadcasts as shuffles.
  const bool scans = stage.plan != nullptr && stage.plan->main_scan(stage.fragment) != no_node &&
                     stage.plan->fragment_of(stage.plan->main_scan(stage.fragment)) == stage.fragment;
  if (scans && tasks.branch == no_node && 2 * scanning > finished_ms.size()) tasks.reads_shuffle = false;
  if (finished_ms.empty()) tasks.reads_shuffle = !stage.producers.empty();
  tasks.typical_ms = typical_of(std::move(finished_ms));
  return tasks;
}

std::optional<Holdup> find_holdup(const StageTasks& tasks) {
  if (tasks.partitions.empty()) return std::nullopt;
  std::optional<Holdup> data_skew = find_data_skew(tasks);
  if (data_skew) measure_loss(tasks, *data_skew);
  if (data_skew && data_skew->out_of_memory) return data_skew;
  std::optional<Holdup> slow_tasks = find_slow_tasks(tasks, data_skew);
  if (slow_tasks) measure_loss(tasks, *slow_tasks);
  // Skew comes back with every run, and a slow task may not, so skew wins a close call.
  const bool is_skew = data_skew && (!slow_tasks || 2 * data_skew->lost_ms >= slow_tasks->lost_ms);
  return is_skew ? data_skew : slow_tasks;
}

}  // namespace skewscope
