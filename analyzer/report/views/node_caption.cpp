#include "analyzer/report/views/node_caption.h"

#include <fmt/format.h>

#include "analyzer/model/text.h"
#include "analyzer/model/units.h"

namespace skewscope {
namespace {

// " on a, b", or nothing without columns.
std::string columns_clause(std::string_view word, const std::vector<std::string>& columns) {
  return columns.empty() ? "" : fmt::format(" {} {}", word, fmt::join(columns, ", "));
}

std::string arguments_caption(const PlanNode& node) {
  constexpr std::size_t max_argument_bytes = 300;
  const std::size_t space = node.text.find(' ');
  return space == std::string::npos ? "" : without_ids(first_line(node.text.substr(space), max_argument_bytes));
}

std::string exchange_caption(const PlanNode& node) {
  const Partitioning partitioning = parse_partitioning(node);
  const std::string count = counted(static_cast<double>(partitioning.partitions), "partition");
  switch (partitioning.scheme) {
    case Partitioning::Scheme::hash:
      return count + columns_clause("by", columns_of(partitioning.keys));
    case Partitioning::Scheme::range:
      return count + columns_clause("by ranges of", columns_of(partitioning.keys));
    case Partitioning::Scheme::round_robin:
      return count + ", round robin";
    case Partitioning::Scheme::single:
      return "all rows to one partition";
    default:
      return arguments_caption(node);
  }
}

std::string join_caption(const PlanNode& node) {
  const JoinText join = parse_join(node);
  return fmt::format("{} join{}", name_in(join_type_names, join.type), columns_clause("on", join.columns()));
}

std::string aggregate_caption(const PlanNode& node) {
  const AggregateText aggregate = parse_aggregate(node);
  const std::string functions = aggregate.functions.empty() ? "distinct" : human_list(aggregate.functions, 2);
  return functions + columns_clause("by", columns_of(aggregate.keys));
}

}  // namespace

std::string caption_of(const PlanIndex& plan, NodeId id) {
  const PlanNode& node = plan[id];
  if (is_join(plan.kind(id))) return join_caption(node);
  switch (plan.kind(id)) {
    case NodeKind::scan:
      return parse_scan(node).name;
    case NodeKind::write:
      return parse_write(node).name;
    case NodeKind::exchange:
      return exchange_caption(node);
    case NodeKind::reused_exchange:
    case NodeKind::broadcast:
      return plan.main_scan(id) == no_node ? "" : plan.table_name(id);
    case NodeKind::aggregate:
      return aggregate_caption(node);
    case NodeKind::window: {
      const std::vector<std::string> columns = columns_of(parse_window(node).keys);
      return columns.empty() ? "over all rows" : "partitioned" + columns_clause("by", columns);
    }
    default:
      return arguments_caption(node);
  }
}

}  // namespace skewscope
