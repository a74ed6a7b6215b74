// Names a plan node, and so a stage, by what it does.
#pragma once

#include <string>

#include "analyzer/diagnosis/cause.h"
#include "analyzer/diagnosis/plan/plan_index.h"

namespace skewscope {

// "left join events × customers on customer_id"
std::string label_of(const PlanIndex& plan, NodeId node);
// "the left join of `events` with `customers` on `customer_id`"
std::string phrase_of(const PlanIndex& plan, NodeId node);

// The node that says most about a fragment; no_node when none says anything.
NodeId principal_node(const PlanIndex& plan, NodeId fragment);

// What a stage does, by its fragment's principal node.
struct StageWork {
  std::string label;  // that node's, and what else the fragment does that costs time
  NodeId node = no_node;
  Operator kind = Operator::unknown;
  std::vector<std::string> keys;
  std::vector<std::string> tables;
  std::string join_type;
  std::optional<std::string> written;
};

StageWork work_of(const PlanIndex& plan, NodeId fragment);

}  // namespace skewscope
