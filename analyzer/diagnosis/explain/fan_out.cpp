#include "analyzer/diagnosis/explain/fan_out.h"

#include "analyzer/diagnosis/plan/lineage.h"

namespace skewscope {
namespace {

// A step that keeps less than a third of its rows is worth moving.
constexpr double dropping_share = 1.0 / 3;

// Zero where the log does not count them.
double rows_given_by(const PlanIndex& plan, NodeId top) {
  double rows = 0;
  for (std::vector<NodeId> ahead = {top}; !ahead.empty();) {
    NodeId node = ahead.back();
    ahead.pop_back();
    if (const auto counted_rows = plan.rows_from(node)) {
      rows += real(*counted_rows);
      continue;
    }
    // A union counts nothing itself.
    while (node != no_node && plan.input(node, Side::right) == no_node) node = plan.input(node);
    if (node == no_node || plan.kind(node) != NodeKind::union_all) return 0;
    ahead.insert(ahead.end(), plan[node].children.begin(), plan[node].children.end());
  }
  return rows;
}

// The query's own total would also count the rows of another stage that runs the same nodes.
double rows_made_in(const RunStage& stage, NodeId node) {
  double rows = 0;
  for (const std::int64_t id : stage.plan->accumulators(node, SqlMetric::output_rows)) {
    if (const StageAccumulator* accumulator = stage.main->find_accumulator(id)) rows += real(accumulator->total);
  }
  return rows;
}

// By rows handled, since Spark does not time a join. A stage that is slow for another reason meets the cap.
double added_rows_share(const RunStage& stage, const FanOut& fan_out) {
  // Making a wide row, sorting it and writing it out takes no longer than this.
  constexpr double most_ms_each = 0.005;
  const double added = fan_out.rows_out - fan_out.rows_in();
  const double read = stage.total(Metric::input_records) + stage.total(Metric::shuffle_read_records);
  return std::min(share_of(added, fan_out.rows_out + read), share_of(added * most_ms_each, stage.task_ms));
}

// The stage's join that adds the most rows.
std::optional<FanOut> largest_fan_out(const RunStage& stage, double min_ratio) {
  std::optional<FanOut> largest;
  for (const NodeId node : stage.nodes()) {
    const PlanIndex& plan = *stage.plan;
    if (plan.kind(node) != NodeKind::shuffle_join && plan.kind(node) != NodeKind::broadcast_join) continue;
    const FanOut join{
        .join = node,
        .side_rows = {rows_given_by(plan, plan.input(node)), rows_given_by(plan, plan.input(node, Side::right))},
        .rows_out = rows_made_in(stage, node)};
    if (std::ranges::min(join.side_rows) <= 0 || join.rows_out < std::max(min_ratio, 1.0) * join.rows_in()) continue;
    if (!largest || join.rows_out - join.rows_in() > largest->rows_out - largest->rows_in()) largest = join;
  }
  if (!largest) return std::nullopt;
  // With half of the slots idle, more tasks would at least double its speed.
  constexpr double busy_share = 0.5;
  largest->stage_share = added_rows_share(stage, *largest);
  largest->lacks_tasks = stage.partitions() < stage.slots && stage.parallelism() <= busy_share * stage.slots;
  return largest;
}

// The columns that a filter or a join takes from the rows that come up through `from`.
Exprs columns_needed(const PlanIndex& plan, NodeId step, NodeId from) {
  if (plan.kind(step) == NodeKind::filter) {
    const Expr condition = read_filter(plan, step);
    return condition ? columns_in(condition) : Exprs();
  }
  const JoinStep join = read_join(plan, step);
  const Side own = plan.input(step) == from ? Side::left : Side::right;
  Exprs columns;
  for (const Key& key : join.keys(own).items) std::ranges::copy(columns_in(key.value), std::back_inserter(columns));
  for (const Expr& column : join.condition ? columns_in(join.condition) : Exprs()) {
    if (!provides(plan, plan.input(step, opposite(own)), *column)) columns.push_back(column);
  }
  return columns;
}

// Never a side that the join fills with NULLs: dropping its rows sooner would give other rows.
std::optional<Side> only_side_needed(const PlanIndex& plan, NodeId join, const Exprs& columns) {
  for (const Side side : {Side::left, Side::right}) {
    const auto is_its_own = [&](const Expr& column) { return provides(plan, plan.input(join, side), *column); };
    if (!columns.empty() && !keeps_unmatched(join_type_of(plan, join), opposite(side)) &&
        std::ranges::all_of(columns, is_its_own))
      return side;
  }
  return std::nullopt;
}

// False for an exchange whose reader is still running, failed, or stopped at a limit. The counts above it are partial.
bool was_read_whole(const PlanIndex& plan, NodeId node) {
  if (plan.kind(node) != NodeKind::exchange && plan.kind(node) != NodeKind::broadcast) return true;
  const auto read = plan.total(node, SqlMetric::shuffle_records_read);
  const auto written = plan.total(node, SqlMetric::shuffle_records_written);
  return read && written ? *read >= *written : plan.query().end_ms && plan.query().error.empty();
}

// Follows the rows up the plan, as far as the first step that does more than pass them on or drop some.
RowsFate fate_of(const PlanIndex& plan, NodeId join) {
  using enum NodeKind;
  constexpr std::array passing = {plumbing,       project,   sort,     exchange,    shuffle_reader,
                                  shuffle_source, broadcast, coalesce, row_function};
  RowsFate fate;
  double rows = real(plan.total(join, SqlMetric::output_rows).value_or(0));
  NodeId node = plan[join].parent;
  for (NodeId from = join; node != no_node; from = std::exchange(node, plan[node].parent)) {
    if (!was_read_whole(plan, node)) break;
    if (std::ranges::count(passing, plan.kind(node)) > 0) continue;
    if (plan.kind(node) != filter && !is_join(plan.kind(node))) break;
    const auto total = plan.total(node, SqlMetric::output_rows);
    if (!total) break;
    const double kept = real(*total);
    // A lookup's count is of its other side's rows.
    const bool is_looked_up =
        plan.kind(node) != filter && plan.input(node) != from && is_lookup(join_type_of(plan, node));
    if (is_looked_up) break;
    if (kept <= dropping_share * rows && rows - kept > fate.rows_in - fate.rows_out) {
      fate = {RowsFate::Kind::dropped, node, rows, kept,
              only_side_needed(plan, join, columns_needed(plan, node, from))};
    }
    rows = kept;
  }
  if (fate.kind == RowsFate::Kind::dropped || node == no_node) return fate;
  if (plan.kind(node) == group_limit) return {RowsFate::Kind::ranked, node};
  if (plan.kind(node) != aggregate) return fate;
  return {read_grouping(plan, node).functions.empty() ? RowsFate::Kind::deduplicated : RowsFate::Kind::aggregated,
          node};
}

std::optional<FanOut> fan_out_of(const Inquiry& inquiry, const RunStage& stage, double min_ratio) {
  // One task that multiplies rows among ordinary peers is a matter of skew.
  return inquiry.causes.is_skewed(stage) ? std::nullopt : largest_fan_out(stage, min_ratio);
}

}  // namespace

std::vector<Found<FanOut>> explain_fan_outs(const Inquiry& inquiry) {
  const double min_ratio = inquiry.options["min_data_ratio"];
  std::vector<StageLoss> losses;
  for (const RunStage& stage : inquiry.run.stages()) {
    if (const auto fan_out = fan_out_of(inquiry, stage, min_ratio)) {
      const TimeByKind& time = inquiry.run.time_of(stage).kinds;
      const double running_ms = time[TimeKind::work] + time[TimeKind::few_tasks] + time[TimeKind::tail];
      losses.push_back({&stage, fan_out->stage_share * running_ms, fan_out->join});
    }
  }
  auto all = sum_losses(inquiry.run, inquiry.options, std::move(losses), TimeKind::work, [&](const RunStage& stage) {
    FanOut fan_out = largest_fan_out(stage, min_ratio).value_or(FanOut());
    fan_out.fate = fate_of(*stage.plan, fan_out.join);
    return fan_out;
  });
  for (Found<FanOut>& found : all) {
    const FanOut& fan_out = found.facts;
    if (fan_out.lacks_tasks) found.part = TimeKind::few_tasks;
    if (fan_out.lacks_tasks || fan_out.fate.kind == RowsFate::Kind::dropped) continue;
    // The job may want every one of these rows, and the log cannot say.
    found.confidence = Confidence::low;
    const bool is_steep = fan_out.rows_out >= inquiry.options["min_kept_ratio"] * fan_out.rows_in();
    found.severity = std::min(found.severity, is_steep ? Severity::warning : Severity::info);
  }
  return all;
}

bool is_fan_out_time(const Inquiry& inquiry, const RunStage& stage) {
  constexpr double most = 0.5;
  const auto options = inquiry.options.of(fan_out_rule);
  const auto fan_out = options ? fan_out_of(inquiry, stage, (*options)["min_data_ratio"]) : std::nullopt;
  return fan_out && fan_out->stage_share >= most;
}

}  // namespace skewscope
