#include "analyzer/model/operators.h"

#include <algorithm>
#include <array>
#include <utility>

namespace skewscope {
namespace {

// Accelerators keep Spark's names behind a prefix of their own.
std::string_view without_vendor(std::string_view name) {
  for (const std::string_view vendor : {"Photon", "Gpu", "Comet", "Velox", "Columnar"}) {
    if (name.starts_with(vendor) && !name.starts_with("ColumnarToRow")) name.remove_prefix(vendor.size());
  }
  return name;
}

// By prefix; the first match wins.
constexpr auto node_prefixes = std::to_array<std::pair<std::string_view, NodeKind>>({
    {"WholeStageCodegen", NodeKind::plumbing},
    {"InputAdapter", NodeKind::plumbing},
    {"Project", NodeKind::project},
    {"Filter", NodeKind::filter},
    {"Exchange", NodeKind::exchange},
    {"ShuffleExchangeSource", NodeKind::shuffle_source},
    {"ShuffleExchange", NodeKind::exchange},
    {"ReusedExchange", NodeKind::reused_exchange},
    {"AQEShuffleRead", NodeKind::shuffle_reader},
    {"CustomShuffleReader", NodeKind::shuffle_reader},
    {"BroadcastExchange", NodeKind::broadcast},
    {"SortMergeJoin", NodeKind::shuffle_join},
    {"ShuffledHashJoin", NodeKind::shuffle_join},
    {"ShuffledSymmetricHashJoin", NodeKind::shuffle_join},
    {"HashJoin", NodeKind::shuffle_join},
    {"BroadcastHashJoin", NodeKind::broadcast_join},
    {"BroadcastNestedLoopJoin", NodeKind::nested_loop_join},
    {"CartesianProduct", NodeKind::nested_loop_join},
    {"HashAggregate", NodeKind::aggregate},
    {"ObjectHashAggregate", NodeKind::aggregate},
    {"SortAggregate", NodeKind::aggregate},
    {"GroupingAgg", NodeKind::aggregate},
    {"AggregateInPandas", NodeKind::grouped_function},
    {"ArrowAggregatePython", NodeKind::grouped_function},
    {"Agg", NodeKind::aggregate},
    {"FlatMapGroups", NodeKind::grouped_function},
    {"FlatMapCoGroups", NodeKind::grouped_function},
    {"MapGroups", NodeKind::grouped_function},
    {"CoGroup", NodeKind::grouped_function},
    {"Window", NodeKind::window},
    {"ArrowWindowPython", NodeKind::window},
    {"RunningWindow", NodeKind::window},
    {"Sort", NodeKind::sort},
    {"Generate", NodeKind::generate},
    {"CoalesceBatches", NodeKind::plumbing},
    {"Coalesce", NodeKind::coalesce},
    {"GlobalLimit", NodeKind::limit},
    {"CollectLimit", NodeKind::limit},
    {"TakeOrderedAndProject", NodeKind::limit},
    {"Union", NodeKind::union_all},
    {"Subquery", NodeKind::subquery},
    {"ReusedSubquery", NodeKind::subquery},
    {"Scan", NodeKind::scan},
    {"FileScan", NodeKind::scan},
    {"BatchScan", NodeKind::scan},
    {"MicroBatchScan", NodeKind::scan},
    {"HiveTableScan", NodeKind::scan},
    {"InMemoryTableScan", NodeKind::scan},
    {"LocalTableScan", NodeKind::scan},
    {"Range", NodeKind::scan},
    {"Execute InsertInto", NodeKind::write},
    {"Execute CreateDataSourceTableAsSelect", NodeKind::write},
    {"Execute CreateHiveTableAsSelect", NodeKind::write},
    {"Execute WriteIntoDelta", NodeKind::write},
    {"AppendData", NodeKind::write},
    {"Overwrite", NodeKind::write},
    {"WriteToDataSourceV2", NodeKind::write},
    {"WriteFiles", NodeKind::plumbing},
    {"AdaptiveSparkPlan", NodeKind::plumbing},
    {"ColumnarToRow", NodeKind::plumbing},
    {"RowToColumnar", NodeKind::plumbing},
    {"ShuffleQueryStage", NodeKind::plumbing},
    {"BroadcastQueryStage", NodeKind::plumbing},
    {"ResultQueryStage", NodeKind::plumbing},
    {"TableCacheQueryStage", NodeKind::plumbing},
    {"ShuffleMapStage", NodeKind::plumbing},
    {"ShuffleCoalesce", NodeKind::plumbing},
    {"ResultStage", NodeKind::plumbing},
    {"Adapter", NodeKind::plumbing},
});

constexpr auto metric_names = std::to_array<std::pair<std::string_view, SqlMetric>>({
    {"number of output rows", SqlMetric::output_rows},
    {"records read", SqlMetric::shuffle_records_read},
    {"local bytes read", SqlMetric::shuffle_bytes_read},
    {"remote bytes read", SqlMetric::shuffle_bytes_read},
    {"shuffle records written", SqlMetric::shuffle_records_written},
    {"shuffle bytes written", SqlMetric::shuffle_bytes_written},
    {"data size", SqlMetric::data_bytes},
    {"spill size", SqlMetric::spill_bytes},
    {"number of files read", SqlMetric::files_read},
    {"size of files read", SqlMetric::file_bytes_read},
    {"number of written files", SqlMetric::files_written},
    {"written output", SqlMetric::file_bytes_written},
    {"number of skewed partitions", SqlMetric::skewed_partitions},
    {"number of skewed partition splits", SqlMetric::skewed_splits},
    {"partition data size", SqlMetric::partition_bytes},
    {"sort time", SqlMetric::sort_ms},
    {"time to build", SqlMetric::broadcast_ms},
    {"time to broadcast", SqlMetric::broadcast_ms},
    // Spark 2
    {"data size total (min, med, max)", SqlMetric::data_bytes},
    {"data size (bytes)", SqlMetric::data_bytes},
    {"spill size total (min, med, max)", SqlMetric::spill_bytes},
    {"number of files", SqlMetric::files_read},
    {"bytes of written output", SqlMetric::file_bytes_written},
    // Databricks and Photon
    {"num bytes written", SqlMetric::shuffle_bytes_written},
    {"num uncompressed bytes written", SqlMetric::data_bytes},
    {"num bytes spilled to disk due to memory pressure", SqlMetric::spill_bytes},
    {"files read", SqlMetric::files_read},
});

}  // namespace

NodeKind kind_of(const PlanNode& node) {
  const std::string_view name = without_vendor(node.name);
  if (name.empty()) return NodeKind::other;
  // The first letters are compared apart, which saves nearly all calls of memcmp.
  const auto* const match = std::ranges::find_if(node_prefixes, [&](const auto& entry) {
    return name.front() == entry.first.front() && name.starts_with(entry.first);
  });
  return match == node_prefixes.end() ? NodeKind::other : match->second;
}

bool is_skew_join(const PlanNode& node) {
  if (!is_join(kind_of(node))) return false;
  // The marker is part of the name or the last argument. Anywhere else it could be a user's literal.
  const std::string_view head = std::string_view(node.text).substr(0, node.text.find(' '));
  return std::ranges::any_of(std::array{"skew=true", "isSkew=true", "isSkewJoin=true"}, [&](std::string_view marker) {
    return node.name.find(marker) != std::string::npos || head.find(marker) != std::string_view::npos ||
           node.text.ends_with(marker);
  });
}

SqlMetric meaning_of(std::string_view metric_name) {
  const auto* const match =
      std::ranges::find(metric_names, metric_name, &std::pair<std::string_view, SqlMetric>::first);
  return match == metric_names.end() ? SqlMetric::other : match->second;
}

bool is_read_per_task(NodeKind node, SqlMetric metric) {
  if (metric == SqlMetric::output_rows) {
    return is_join(node) || node == NodeKind::generate || node == NodeKind::shuffle_source || node == NodeKind::scan;
  }
  return metric == SqlMetric::shuffle_records_read || metric == SqlMetric::shuffle_bytes_read;
}

}  // namespace skewscope
