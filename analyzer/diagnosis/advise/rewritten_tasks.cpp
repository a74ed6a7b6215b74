#include "analyzer/diagnosis/advise/rewritten_tasks.h"

#include <cmath>

#include "analyzer/diagnosis/advise/salts.h"
#include "analyzer/diagnosis/explain/keys/spark_hash.h"
#include "analyzer/model/units.h"
#include "analyzer/stats/percentiles.h"

namespace skewscope {
namespace {

constexpr double max_pieces = 10'000;

// What is left of a culprit without its hot rows.
double cooled_ms(const SkewCase& skew, std::size_t at) {
  const bool is_whole_task = skew.holdup.cause == Cause::few_keys || skew.holdup.cause == Cause::single_partition;
  return std::min(skew.tasks.partitions[at].ms, is_whole_task ? skew.holdup.cost.fixed_ms : skew.tasks.typical_ms);
}

struct Mapper {
  double compute_ms = 0;  // without writing the shuffle
  double share = 0;       // of the rows
};

std::vector<Mapper> mappers_of(const SkewCase& skew) {
  const RunStage* writer = skew.site.shuffle.writer;
  const double rows = writer == nullptr ? 0 : real(total_of(*writer->main, Metric::shuffle_write_records));
  const double slots = std::min(skew.stage().slots, max_pieces);
  if (rows <= 0) return std::vector<Mapper>(static_cast<std::size_t>(slots), {0, 1 / slots});
  std::vector<Mapper> mappers;
  for (const std::uint32_t row : successful_rows(writer->main->tasks)) {
    const TaskRef task{writer->main, row};
    mappers.push_back({std::max(0.0, task[Metric::duration_ms] - (task[Metric::shuffle_write_ns] / 1e6)),
                       task[Metric::shuffle_write_records] / rows});
  }
  return mappers;
}

// A second pass finds the code compiled and the files cached, and needs fewer columns or rows.
constexpr double second_pass_cost = 0.5;

}  // namespace

double extra_pass_ms(const SkewCase& skew) {
  std::vector<double> task_ms;
  for (const Mapper& mapper : mappers_of(skew)) task_ms.push_back(second_pass_cost * mapper.compute_ms);
  return replay_tasks(task_ms, skew.stage().slots);
}

Rewrite routed_around_shuffle(const SkewCase& skew) {
  std::vector<double> reducer_ms = skew.tasks.durations();
  const std::size_t worst = skew.holdup.worst();
  const double hot_ms = reducer_ms[worst] - cooled_ms(skew, worst);
  reducer_ms[worst] -= hot_ms;
  Rewrite rewrite;
  for (const Mapper& mapper : mappers_of(skew))
    rewrite.task_ms.push_back((second_pass_cost * mapper.compute_ms) + (mapper.share * hot_ms));
  rewrite.task_ms.insert(rewrite.task_ms.end(), reducer_ms.begin(), reducer_ms.end());
  return rewrite;
}

Rewrite done_by_mappers(const SkewCase& skew) {
  // Unless size shows in the tasks' times, nothing says that any of their work is overhead.
  double row_work_ms = sum_of(skew.tasks.durations());
  if (skew.holdup.is_slowed)
    row_work_ms = std::min(row_work_ms, skew.holdup.cost.per_unit_ms * total_amount(skew.holdup.load.amounts));
  Rewrite rewrite{.dropped = skew.site.shuffle.writer};
  for (const Mapper& mapper : mappers_of(skew))
    rewrite.task_ms.push_back(mapper.compute_ms + (mapper.share * row_work_ms));
  return rewrite;
}

Rewrite dropped_by_mappers(const SkewCase& skew) {
  Rewrite rewrite{.dropped = skew.site.shuffle.writer};
  for (const Mapper& mapper : mappers_of(skew)) rewrite.task_ms.push_back(mapper.compute_ms);
  std::vector<double> reducer_ms = skew.tasks.durations();
  for (const std::size_t at : skew.holdup.culprits) reducer_ms[at] = cooled_ms(skew, at);
  rewrite.task_ms.insert(rewrite.task_ms.end(), reducer_ms.begin(), reducer_ms.end());
  return rewrite;
}

Rewrite salted(const SkewCase& skew, double salts) {
  Rewrite rewrite{.task_ms = skew.tasks.durations()};
  std::vector<double>& task_ms = rewrite.task_ms;
  // Under AQE the tasks are cut afresh, and there are about as many as slots.
  if (skew.site.shuffle.reader != no_node && real(task_ms.size()) < skew.stage().slots)
    return split_into(skew, std::min(salts, std::ceil(skew.stage().slots / real(skew.holdup.culprits.size()))));
  for (const std::size_t at : skew.holdup.culprits) task_ms[at] = cooled_ms(skew, at);
  const double pieces = std::min(salts, std::ceil(100 * max_pieces / real(skew.holdup.culprits.size())));
  for (const std::size_t at : skew.holdup.culprits) {
    const double piece_ms = (skew.tasks.partitions[at].ms - cooled_ms(skew, at)) / pieces;
    for (std::int32_t salt = 0; salt < pieces; ++salt) {
      const std::array<KeyValue, 2> key = {static_cast<std::int64_t>(at), salt};
      task_ms[static_cast<std::size_t>(partition_of(key, std::ssize(task_ms)))] += piece_ms;
    }
  }
  return rewrite;
}

Rewrite split_into(const SkewCase& skew, double pieces) { return split_and_coalesced(skew, pieces, 0); }

Rewrite split_and_coalesced(const SkewCase& skew, double pieces, double target_bytes) {
  const auto& partitions = skew.tasks.partitions;
  pieces = std::clamp(pieces, 1.0,
                      std::max(2.0, std::min(max_pieces, 100 * max_pieces / real(skew.holdup.culprits.size()))));
  std::vector<bool> is_culprit(partitions.size());
  for (const std::size_t at : skew.holdup.culprits) is_culprit[at] = true;
  const Amounts bytes = amounts_of(partitions, Metric::shuffle_read_bytes);
  Rewrite rewrite;
  double room_bytes = 0;
  for (std::size_t at = 0; at < partitions.size(); ++at) {
    const double fixed_ms = std::min(skew.holdup.cost.fixed_ms, partitions[at].ms);
    const double work_ms = partitions[at].ms - fixed_ms;
    if (is_culprit[at]) {
      rewrite.task_ms.insert(rewrite.task_ms.end(), static_cast<std::size_t>(pieces),
                             fixed_ms + (work_ms / std::floor(pieces)));
      room_bytes = 0;
    } else if (room_bytes > 0 && bytes[at] <= room_bytes) {
      rewrite.task_ms.back() += work_ms;
      room_bytes -= bytes[at];
    } else {
      rewrite.task_ms.push_back(partitions[at].ms);
      room_bytes = target_bytes - std::max(0.0, bytes[at]);
    }
  }
  return rewrite;
}

Rewrite shared_among(const SkewCase& skew, double tasks) {
  const double pieces = std::clamp(tasks, 1.0, max_pieces);
  return {.task_ms = std::vector(static_cast<std::size_t>(pieces), sum_of(skew.tasks.durations()) / pieces)};
}

std::int64_t salts_for(const SkewCase& skew) {
  const Amounts& amounts = skew.holdup.load.amounts;
  double ordinary = total_amount(amounts);
  for (const std::size_t at : skew.holdup.culprits) ordinary -= std::max(0.0, amounts[at]);
  return salts_for(amounts[skew.holdup.worst()], ordinary, skew.reducers());
}

}  // namespace skewscope
