#include "server/api/spark/plan_graph.h"

#include <ranges>
#include <tuple>

#include "analyzer/model/text.h"

namespace skewscope::spark_api {
namespace {

// Gives equal numbers to equal subtrees, which is how Spark finds what a plan reuses.
std::vector<std::size_t> subtree_shapes(const Plan& plan) {
  std::map<std::tuple<std::string_view, std::string_view, std::vector<std::size_t>>, std::size_t> known;
  std::vector<std::size_t> shapes(plan.nodes.size());
  for (std::size_t at = plan.nodes.size(); at-- > 0;) {
    const PlanNode& node = plan.nodes[at];
    std::vector<std::size_t> below;
    below.reserve(node.children.size());
    for (const NodeId child : node.children) below.push_back(shapes[static_cast<std::size_t>(child)]);
    shapes[at] = known.try_emplace({node.name, node.text, std::move(below)}, known.size()).first->second;
  }
  return shapes;
}

// The 5 of "WholeStageCodegen (5)". Spark 2 gives none.
std::optional<std::int64_t> codegen_id_in(std::string_view name) {
  const std::size_t opening = name.find('(');
  if (opening == std::string_view::npos || !name.ends_with(')')) return std::nullopt;
  return parse_integer(name.substr(opening + 1, name.size() - opening - 2));
}

// Walks the tree with a stack of its own, since a plan can be thousands of levels deep.
class GraphBuilder {
 public:
  explicit GraphBuilder(const Plan& plan) : plan_(plan), shapes_(subtree_shapes(plan)) {}

  PlanGraph build() && {
    if (plan_.size() > 0) pending_.push_back({.node = 0});
    while (!pending_.empty()) {
      const Visit next = pending_.back();
      pending_.pop_back();
      if (!passes_through(next)) add_operator(next);
    }
    return std::move(graph_);
  }

 private:
  struct Visit {
    NodeId node = no_node;
    std::optional<std::size_t> parent;
    std::optional<std::int64_t> codegen_id;
  };

  std::size_t shape_of(NodeId node) const { return shapes_[static_cast<std::size_t>(node)]; }

  bool links_to_earlier(NodeId node, const Visit& visit) {
    const auto earlier = reusable_.find(shape_of(node));
    if (earlier == reusable_.end()) return false;
    if (visit.parent) graph_.edges.push_back({earlier->second, *visit.parent});
    return true;
  }

  // Handles the nodes that are no operator of their own.
  bool passes_through(const Visit& visit) {
    const PlanNode& node = plan_[visit.node];
    if (node.name == "Subquery") return links_to_earlier(visit.node, visit);
    if (node.children.empty()) return false;
    const NodeId child = node.children.front();
    if (node.name == "ReusedExchange") return links_to_earlier(child, visit);

    std::optional<std::int64_t> codegen_id;
    if (node.name.starts_with("WholeStageCodegen")) {
      graph_.vertices.push_back({.node = visit.node});
      codegen_id = codegen_id_in(node.name);
    } else if (node.name == "ReusedSubquery") {
      codegen_id = visit.codegen_id;
    } else if (node.name == "ShuffleQueryStage" || node.name == "BroadcastQueryStage") {
      if (links_to_earlier(child, visit)) return true;
    } else if (node.name != "InputAdapter" && node.name != "TableCacheQueryStage" && node.name != "ResultQueryStage") {
      return false;
    }
    pending_.push_back({child, visit.parent, codegen_id});
    return true;
  }

  void add_operator(const Visit& visit) {
    const PlanNode& node = plan_[visit.node];
    const bool is_subquery = node.name == "Subquery";
    const std::optional<std::int64_t> codegen_id = is_subquery ? std::nullopt : visit.codegen_id;
    const std::size_t vertex = graph_.vertices.size();
    graph_.vertices.push_back({visit.node, codegen_id});
    if (is_subquery || contains(node.name, "Exchange")) reusable_[shape_of(visit.node)] = vertex;
    if (visit.parent) graph_.edges.push_back({vertex, *visit.parent});
    for (const NodeId child : node.children | std::views::reverse) pending_.push_back({child, vertex, codegen_id});
  }

  const Plan& plan_;
  std::vector<std::size_t> shapes_;
  std::map<std::size_t, std::size_t> reusable_;  // vertices by shape
  std::vector<Visit> pending_;
  PlanGraph graph_;
};

}  // namespace

PlanGraph graph_of(const Plan& plan) { return GraphBuilder(plan).build(); }

}  // namespace skewscope::spark_api
