#include "analyzer/history/stage_operator.h"

#include "analyzer/diagnosis/plan/operation.h"

namespace skewscope {

void place_on_stage(Finding& finding, const Application& app, const StageAttempt& stage) {
  finding.stage = stage.key;
  finding.query_id = stage.query_id;
  finding.call_site = stage.name.view();
  const Query* query = stage.query_id ? app.find_query(*stage.query_id) : nullptr;
  if (query == nullptr || query->plans.empty()) return;
  const PlanIndex plan(*query, query->plans.back());
  const NodeId fragment = plan.fragment_run_by(stage);
  const NodeId node = fragment == no_node ? no_node : principal_node(plan, fragment);
  if (node == no_node) return;

  finding.node = node;
  const auto name = [&](const char* operator_name, std::vector<std::string> keys) {
    finding.operator_name = operator_name;
    finding.keys = std::move(keys);
  };
  const NodeKind kind = plan.kind(node);
  if (is_join(kind)) name("join", parse_join(plan[node]).columns());
  if (kind == NodeKind::aggregate || kind == NodeKind::grouped_function)
    name("aggregate", columns_of(parse_aggregate(plan[node]).keys));
  if (kind == NodeKind::window) name("window", columns_of(parse_window(plan[node]).keys));
  if (kind == NodeKind::exchange) name("repartition", columns_of(parse_partitioning(plan[node]).keys));
  if (kind == NodeKind::scan) name("scan", {});
}

}  // namespace skewscope
