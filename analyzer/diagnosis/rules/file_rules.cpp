// Rules about small files.
#include <fmt/format.h>

#include <cmath>

#include "analyzer/diagnosis/plan/tables.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/reporting.h"
#include "analyzer/diagnosis/rules/catalogue.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

constexpr double good_file_bytes = 128 * mib;

struct SmallFiles {
  NodeId node = no_node;
  double count = 0;
  double bytes = 0;

  double wanted() const { return std::max(1.0, std::ceil(bytes / good_file_bytes)); }
  std::string in_words() const {
    return fmt::format("{} of {} on average", counted(count, "file"), human_bytes(bytes / count));
  }
};

SmallFiles small_files_of(const RunStage& stage, const RuleOptions& options, NodeKind kind) {
  const bool reads = kind == NodeKind::scan;
  SmallFiles most;
  for (const NodeId node : stage.nodes()) {
    if (stage.plan->kind(node) != kind) continue;
    const double count =
        real(stage.plan->total(node, reads ? SqlMetric::files_read : SqlMetric::files_written).value_or(0));
    const auto bytes = stage.plan->total(node, reads ? SqlMetric::file_bytes_read : SqlMetric::file_bytes_written);
    if (count <= most.count || count < options["min_files"]) continue;
    const double total_bytes = bytes ? real(*bytes) : stage.total(reads ? Metric::input_bytes : Metric::output_bytes);
    if (total_bytes > 0 && total_bytes / count <= options["max_file_mib"] * mib) most = {node, count, total_bytes};
  }
  return most;
}

// `ms_each` is a usual price for one file. The stage's own time caps it.
std::vector<StageLoss> small_file_losses(const Run& run, const RuleOptions& options, NodeKind kind, double ms_each) {
  std::vector<StageLoss> losses;
  for (const RunStage& stage : run.stages()) {
    if (const SmallFiles files = small_files_of(stage, options, kind); files.node != no_node)
      losses.push_back({&stage, std::min((files.count - files.wanted()) * ms_each, 0.8 * stage.task_ms) /
                                    std::max(stage.parallelism(), std::min(stage.slots, stage.tasks_run))});
  }
  return losses;
}

}  // namespace

void check_small_files_read(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  const auto describe = [&](const RunStage& stage, Finding& finding) {
    const SmallFiles files = small_files_of(stage, options, NodeKind::scan);
    const std::string table = named(parse_scan((*stage.plan)[files.node]).name);
    if (stage.plan->is_final()) finding.node = files.node;
    finding.title = fmt::format("Stage {} read {} as {}.", stage.id(), table, files.in_words());
    finding.explanation = "Each file must be listed, opened and have its footer read, whatever it holds.";
    finding.evidence = {fmt::format("They hold {} in all.", human_bytes(files.bytes))};
    finding.fixes = {{.kind = "compact-files",
                      .title = fmt::format("Compact {} into about {}", table, counted(files.wanted(), "file")),
                      .explanation = "Use OPTIMIZE on Delta or rewrite_data_files on Iceberg, or rewrite the table. If "
                                     "each folder holds one small file, "
                                     "partition it more coarsely."}};
  };
  report_stages(run, options, small_file_losses(run, options, NodeKind::scan, 20), describe, findings);
}

void check_small_files_written(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  const auto describe = [&](const RunStage& stage, Finding& finding) {
    const SmallFiles files = small_files_of(stage, options, NodeKind::write);
    const std::string table = parse_write((*stage.plan)[files.node]).name;
    if (stage.plan->is_final()) finding.node = files.node;
    finding.title =
        fmt::format("Stage {} wrote {}{}.", stage.id(), table.empty() ? "" : named(table) + " as ", files.in_words());
    finding.explanation = "Each file must be created and committed, and every later reader pays for it again.";
    finding.evidence = {
        fmt::format("They hold {} in all, from {}.", human_bytes(files.bytes), counted(stage.partitions(), "task"))};
    const bool is_partitioned = files.count > 1.5 * stage.partitions();
    finding.fixes = {{.kind = "fewer-files",
                      .title = is_partitioned
                                   ? "Repartition by the table's partition columns before writing"
                                   : fmt::format("Call repartition({}) before writing", rounded(files.wanted())),
                      .explanation = is_partitioned ? "Every task now writes a file into every folder. On Spark 3.2 or "
                                                      "later, the REBALANCE hint with those "
                                                      "columns also splits the large folders."
                                                    : "Unlike coalesce(), it leaves the work before it parallel."}};
  };
  report_stages(run, options, small_file_losses(run, options, NodeKind::write, 50), describe, findings);
}

Rules file_rules() {
  constexpr RuleOption many_files = {"min_files", 500, "How many files. Fewer are opened in a moment."};
  constexpr RuleOption small_file = {"max_file_mib", 2,
                                     "Their mean size, below which opening one takes longer than reading it."};
  return {
      {"small-files-read", "A scan opens many small files", graded({many_files, small_file}, 3000, 0.1),
       in_one_step<check_small_files_read>},
      {"small-files-written", "A write makes many small files", graded({many_files, small_file}, 3000, 0.1),
       in_one_step<check_small_files_written>},
  };
}

}  // namespace skewscope
