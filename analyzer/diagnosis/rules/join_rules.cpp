// Rules about how joins were run.
#include <fmt/core.h>

#include "analyzer/diagnosis/explain/broadcast_fit.h"
#include "analyzer/diagnosis/plan/lineage.h"
#include "analyzer/diagnosis/plan/operation.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/reporting.h"
#include "analyzer/diagnosis/rules/catalogue.h"
#include "analyzer/diagnosis/word/code/rewrites.h"
#include "analyzer/diagnosis/word/fixes.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

void point_at(Finding& finding, const RunStage& stage, NodeId node) {
  if (stage.plan->is_final()) finding.node = node;
}

struct MissedBroadcast {
  NodeId join = no_node;
  Side small_side = Side::right;
  BroadcastFit fit;
  double big_bytes = 0;
  double lost_ms = 0;
};

// Writing, fetching and sorting the large side, which is what the log shows of a shuffle's cost.
double shuffle_cost_ms(const RunStage& stage, NodeId join, Side big_side, NodeId exchange) {
  const PlanIndex& plan = *stage.plan;
  const RunStage* writer = Run::writer_of(stage, exchange);
  const double write_ms = writer == nullptr
                              ? 0
                              : writer->total(Metric::shuffle_write_ns) / 1e6 /
                                    std::max(writer->parallelism(), std::min(writer->slots, writer->tasks_run));
  const NodeId sort = plan.first_below(plan.input(join, big_side), NodeKind::sort);
  const double sort_ms = sort == no_node ? 0 : real(plan.total(sort, SqlMetric::sort_ms).value_or(0));
  return write_ms + (std::min(stage.task_ms, sort_ms + stage.total(Metric::fetch_wait_ms)) / stage.parallelism());
}

MissedBroadcast best_broadcast(const Run& run, const RuleOptions& options, const RunStage& stage) {
  MissedBroadcast best;
  for (const NodeId join : stage.nodes()) {
    const PlanIndex& plan = *stage.plan;
    if (plan.kind(join) != NodeKind::shuffle_join) continue;
    for (const Side side : {Side::right, Side::left}) {
      const NodeId small = plan.first_below(plan.input(join, side), NodeKind::exchange);
      const NodeId big = plan.source_of(plan.input(join, opposite(side)));
      if (small == no_node || big == no_node || plan.kind(big) != NodeKind::exchange) continue;
      const double small_bytes = real(plan.total(small, SqlMetric::data_bytes).value_or(0));
      const double big_bytes = real(plan.total(big, SqlMetric::data_bytes).value_or(0));
      if (small_bytes > options["max_size_mib"] * mib || big_bytes < options["min_size_ratio"] * small_bytes) continue;
      const double cost_ms = shuffle_cost_ms(stage, join, opposite(side), big);
      if (cost_ms <= best.lost_ms || !can_broadcast(join_type_of(plan, join), side)) continue;
      const auto fit = broadcast_fit(run, plan, small);
      if (fit && fit->fits && cost_ms - fit->cost_ms() > best.lost_ms)
        best = {join, side, *fit, big_bytes, cost_ms - fit->cost_ms()};
    }
  }
  return best;
}

struct LoopJoin {
  NodeId node = no_node;
  double left_rows = 0;
  double right_rows = 0;

  double pairs() const { return left_rows * right_rows; }
};

LoopJoin largest_loop_join(const RunStage& stage) {
  LoopJoin largest;
  for (const NodeId node : stage.nodes()) {
    const PlanIndex& plan = *stage.plan;
    if (plan.kind(node) != NodeKind::nested_loop_join) continue;
    LoopJoin join{node, real(plan.rows_from(plan.input(node)).value_or(0)),
                  real(plan.rows_from(plan.input(node, Side::right)).value_or(0))};
    // Each side of a cartesian product is read, and counted, once for every partition of the other.
    if (contains(plan[node].name, "Cartesian") && stage.partitions() > 0 &&
        plan.first_below(plan.input(node), NodeKind::exchange) == no_node)
      join.right_rows /= stage.partitions();
    // Joining to a row or a few, such as a total, is how it is done.
    constexpr double handful = 20;
    if (std::min(join.left_rows, join.right_rows) > handful && join.pairs() > largest.pairs()) largest = join;
  }
  return largest;
}

}  // namespace

void check_missed_broadcast(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  std::vector<StageLoss> losses;
  for (const RunStage& stage : run.stages()) {
    // Where the join is skewed, that finding offers the broadcast.
    if (stage.cause && is_data_skew(*stage.cause)) continue;
    if (const MissedBroadcast missed = best_broadcast(run, options, stage); missed.join != no_node)
      losses.push_back({&stage, missed.lost_ms});
  }
  const auto describe = [&](const RunStage& stage, Finding& finding) {
    const MissedBroadcast missed = best_broadcast(run, options, stage);
    const std::string table = named(table_of(*stage.plan, stage.plan->input(missed.join, missed.small_side)));
    point_at(finding, stage, missed.join);
    finding.title = fmt::format("{} shuffled {} to meet {}.", stage_subject(stage, missed.join),
                                human_bytes(missed.big_bytes), human_bytes(missed.fit.bytes));
    finding.explanation =
        fmt::format("Broadcasting {} would spare the large side its shuffle and sort. `{}` is {}.", table,
                    setting::broadcast_threshold, named(run.settings(stage.query).text(setting::broadcast_threshold)));
    finding.evidence = {
        "The time lost counts only writing, fetching and sorting the large side, so the gain may be greater."};
    finding.fixes = {{.kind = "broadcast",
                      .title = "Broadcast " + table,
                      .explanation = missed.fit.in_words(),
                      .snippets = broadcast_code(code_target(run, stage), missed.join, missed.small_side)}};
  };
  report_stages(run, options, std::move(losses), describe, findings);
}

void check_large_broadcast(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  const auto bytes_of = [](const RunStage& stage) {
    return real(stage.plan->total(stage.fragment, SqlMetric::data_bytes).value_or(0));
  };
  const auto heap_of = [&](const RunStage& stage) { return broadcast_fit(run, *stage.plan, 0, 0).heap_bytes; };
  std::vector<StageLoss> losses;
  for (const RunStage& stage : run.stages()) {
    if (stage.plan == nullptr || stage.plan->kind(stage.fragment) != NodeKind::broadcast) continue;
    const double bytes = bytes_of(stage);
    // Spark reserves up to 64 MiB for even the smallest table.
    if (bytes <= 128 * mib ||
        bytes < std::min(options["min_size_mib"] * mib, options["min_heap_share"] * heap_of(stage)))
      continue;
    const double on_driver_ms = real(stage.plan->total(stage.fragment, SqlMetric::broadcast_ms).value_or(0));
    losses.push_back({&stage, std::max(on_driver_ms, BroadcastFit{.bytes = bytes}.cost_ms())});
  }
  const auto describe = [&](const RunStage& stage, Finding& finding) {
    point_at(finding, stage, stage.fragment);
    finding.title = fmt::format("The broadcast of {} after stage {} is {}.",
                                named(table_of(*stage.plan, stage.fragment)), stage.id(), human_bytes(bytes_of(stage)));
    finding.explanation =
        "The driver builds it alone while the executors wait, and each of them keeps a copy. At 8 GiB the query fails.";
    finding.evidence = {fmt::format("That is {} of a {} heap.", human_share(share_of(bytes_of(stage), heap_of(stage))),
                                    human_bytes(heap_of(stage)))};
    finding.fixes = {{.kind = "shrink-broadcast",
                      .title = "Select and filter before broadcasting, or shuffle this join",
                      .explanation = fmt::format("Remove the hint, or use the MERGE hint if Spark chose this by "
                                                 "itself: it compares `{}` with the size of the "
                                                 "compressed files.",
                                                 setting::broadcast_threshold)}};
  };
  report_stages(run, options, std::move(losses), describe, findings);
}

void check_nested_loop_join(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  std::vector<StageLoss> losses;
  const double min_pairs = options["min_pairs"];
  for (const RunStage& stage : run.stages()) {
    const double pairs = largest_loop_join(stage).pairs();
    // Generated code tests a pair in a few nanoseconds, and writes one in a hundred or so.
    constexpr double most_ms_each = 100e-6;
    if (pairs > 0 && pairs >= min_pairs)
      losses.push_back({&stage, std::min(0.9 * stage.wall_ms, pairs * most_ms_each / stage.parallelism())});
  }
  const auto describe = [&](const RunStage& stage, Finding& finding) {
    const LoopJoin loop = largest_loop_join(stage);
    const Expr condition = read_join(*stage.plan, loop.node).condition;
    point_at(finding, stage, loop.node);
    finding.title =
        fmt::format("{} compared about {} of rows.", stage_subject(stage, loop.node), counted(loop.pairs(), "pair"));
    finding.explanation =
        "With no equality to hash on, Spark pairs every row with every other, so the time grows with the product of "
        "the two sides.";
    finding.evidence = {
        !condition ? "It has no condition."
                   : fmt::format("Its condition is {}.", named(without_ids(condition->text), 200)),
        fmt::format("It kept {}.",
                    counted(real(stage.plan->total(loop.node, SqlMetric::output_rows).value_or(0)), "row"))};
    finding.fixes = {{.kind = "add-equality",
                      .title = "Give the join an equality",
                      .explanation = "For a range, join on a bin as well: floor(value / width) on one side, and each "
                                     "bin that the range touches on the "
                                     "other. Split an OR into a union of joins, and write NOT IN as NOT EXISTS. With "
                                     "no condition, check for a forgotten key."}};
  };
  report_stages(run, options, std::move(losses), describe, findings);
}

Rules join_rules() {
  return {
      {"missed-broadcast", "A large table is shuffled to meet a small one",
       graded({{"max_size_mib", 200, "The small side's size, uncompressed."},
               {"min_size_ratio", 10, "The large side's size over the small side's."}},
              5000, 0.05),
       in_one_step<check_missed_broadcast>},
      {"large-broadcast", "A broadcast is large enough to be slow or to fail",
       graded({{"min_size_mib", 1024, "Its size in memory."},
               {"min_heap_share", 0.25, "Or its share of the smaller of the driver's and an executor's heap."}},
              3000, 0.01),
       in_one_step<check_large_broadcast>},
      {"nested-loop-join", "A cross or nested-loop join compares every pair of rows",
       graded({{"min_pairs", 1e7, "The product of the two sides' rows."}}), in_one_step<check_nested_loop_join>},
  };
}

}  // namespace skewscope
