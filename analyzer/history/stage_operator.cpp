#include "analyzer/history/stage_operator.h"

#include "analyzer/diagnosis/measure/user_code.h"
#include "analyzer/diagnosis/plan/lineage.h"
#include "analyzer/diagnosis/plan/operation.h"

namespace skewscope {

void place_on_stage(Finding& finding, const Application& app, const StageAttempt& stage) {
  finding.stage = stage.key;
  finding.query_id = stage.query_id;
  const Query* query = stage.query_id ? app.find_query(*stage.query_id) : nullptr;
  if (const auto place = place_of(stage, query)) finding.call_site = place->file_and_line();
  if (query == nullptr || query->plans.empty()) return;
  const PlanIndex plan(*query, query->plans.back());
  const NodeId fragment = plan.fragment_run_by(stage);
  const NodeId node = fragment == no_node ? no_node : principal_node(plan, fragment);
  if (node == no_node) return;

  finding.node = node;
  finding.keys = key_paths(plan, node);
  const NodeKind kind = plan.kind(node);
  if (is_join(kind)) finding.operator_name = "join";
  if (kind == NodeKind::aggregate || kind == NodeKind::grouped_function || kind == NodeKind::stateful)
    finding.operator_name = "aggregate";
  if (kind == NodeKind::window) finding.operator_name = "window";
  if (kind == NodeKind::exchange) finding.operator_name = "repartition";
  if (kind == NodeKind::scan) finding.operator_name = "scan";
}

}  // namespace skewscope
