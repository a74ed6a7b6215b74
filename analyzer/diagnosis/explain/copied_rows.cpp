#include "analyzer/diagnosis/explain/copied_rows.h"

#include <map>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// Before Spark 4.1 a copy-on-write command counts nothing. But a subquery finds the files to rewrite by grouping the
// matching rows by `_file`, and the scan above it reads all their rows.
std::optional<CopiedRows> inferred_copies(const PlanIndex& plan, NodeId write) {
  for (NodeId node = plan.end_of(write) - 1; node > write; --node) {
    if (plan.kind(node) != NodeKind::aggregate || !contains(plan[node].text, "(keys=[_file#") || plan.is_copy(node))
      continue;
    NodeId scan = node;
    while (scan != no_node && plan.kind(scan) != NodeKind::scan) scan = plan[scan].parent;
    const auto matched = plan.rows_from(plan.input(node));
    const auto read = scan == no_node ? std::nullopt : plan.total(scan, SqlMetric::output_rows);
    if (matched && read)
      return CopiedRows{.copied = real(*read) - real(*matched), .changed = real(*matched), .is_counted = false};
  }
  return std::nullopt;
}

CopiedRows::Command command_named(std::string_view node_name) {
  using enum CopiedRows::Command;
  if (contains(node_name, "Merge")) return merge;
  if (contains(node_name, "Update")) return update;
  return contains(node_name, "Delete") ? remove : unknown;
}

std::optional<CopiedRows> copies_in(const Query& query) {
  // A command stands at the root, or under AQE's nodes there. Indexing every plan would cost more than the rule.
  constexpr std::size_t top_nodes = 3;
  const auto is_row_level = [](const PlanNode& node) {
    return kind_of(node) == NodeKind::write &&
           (contains(node.name, "ReplaceData") || command_named(node.name) != CopiedRows::Command::unknown);
  };
  if (query.plans.empty()) return std::nullopt;
  const std::span nodes = query.plans.back().nodes;
  const std::span top = nodes.first(std::min(top_nodes, nodes.size()));
  const auto write = static_cast<NodeId>(std::ranges::find_if(top, is_row_level) - top.begin());
  if (write == std::ssize(top)) return std::nullopt;

  const PlanIndex plan(query, query.plans.back());
  std::optional<CopiedRows> rows;
  auto command = CopiedRows::Command::unknown;
  for (NodeId node = write; node < plan.end_of(write) && !rows; ++node) {
    if (node == write || plan[node].name.starts_with("MergeRows")) command = command_named(plan[node].name);
    const auto total = [&](SqlMetric metric) { return real(plan.total(node, metric).value_or(0)); };
    if (total(SqlMetric::rows_copied) > 0)
      rows = {.copied = total(SqlMetric::rows_copied),
              .changed = total(SqlMetric::rows_changed),
              .inserted = total(SqlMetric::rows_inserted)};
  }
  if (!rows) rows = inferred_copies(plan, write);
  if (!rows) return std::nullopt;
  rows->command = command;
  rows->table = parse_write(plan[write]);
  return rows;
}

// Delta writes in a query of its own inside the command's. Before Spark 3.4 only the times say which.
bool runs_for(const Query& inner, const Query& command) {
  if (inner.id == command.id || inner.root_id == command.id) return true;
  const bool is_inside = inner.end_ms && command.end_ms && *inner.end_ms <= *command.end_ms;
  return is_inside && (inner.root_id == command.root_id || inner.details == command.details || is_delta_merge(inner));
}

using StagesByQuery = std::multimap<std::int64_t, const RunStage*>;

// The stages of whichever of its queries wrote the most rows: they read the old files, and write the new ones.
std::vector<const RunStage*> rewriting_stages(const Run& run, const StagesByQuery& by_query, const Query& command) {
  const RunStage* writer = nullptr;
  const std::int64_t end_ms = command.end_ms.value_or(run.app().end_ms);
  for (auto entry = by_query.lower_bound(command.id); entry != by_query.end(); ++entry) {
    const RunStage& stage = *entry->second;
    if (stage.query->start_ms > end_ms) break;
    const double most = writer == nullptr ? 0 : writer->total(Metric::output_records);
    if (stage.total(Metric::output_records) > most && runs_for(*stage.query, command)) writer = &stage;
  }
  std::vector<const RunStage*> stages;
  if (writer == nullptr) return stages;
  // Not the stages that look for matches, or that make the source: they never hold most of the rows.
  constexpr double most_rows = 0.5;
  const double written = writer->total(Metric::output_records);
  for (auto [entry, last] = by_query.equal_range(writer->query->id); entry != last; ++entry) {
    const RunStage& stage = *entry->second;
    if (&stage == writer || stage.total(Metric::shuffle_write_records) >= most_rows * written) stages.push_back(&stage);
  }
  return stages;
}

}  // namespace

std::vector<Found<CopiedRows>> explain_copied_rows(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  StagesByQuery by_query;
  std::map<const RunStage*, CopiedRows> by_stage;
  std::vector<StageLoss> losses;
  for (const Query& query : run.app().queries) {
    const auto rows = copies_in(query);
    if (!rows || rows->copied < inquiry.options["min_rows"] ||
        rows->copied < inquiry.options["min_data_ratio"] * (rows->changed + rows->inserted))
      continue;
    for (const RunStage& stage : by_query.empty() ? run.stages() : std::span<const RunStage>()) {
      if (stage.query != nullptr) by_query.emplace(stage.query->id, &stage);
    }
    const double share = share_of(rows->copied, rows->copied + rows->changed + rows->inserted);
    for (const RunStage* stage : rewriting_stages(run, by_query, query)) {
      const TimeByKind& time = run.time_of(*stage).kinds;
      if (!by_stage.emplace(stage, *rows).second) continue;
      losses.push_back({.stage = stage,
                        .lost_ms = share * (time[TimeKind::work] + time[TimeKind::tail] + time[TimeKind::few_tasks]),
                        .likeness = "rewrite " + rows->table.name});
    }
  }
  return sum_losses(run, inquiry.options, std::move(losses), TimeKind::work,
                    [&](const RunStage& stage) { return by_stage.at(&stage); });
}

}  // namespace skewscope
