// Where in the plan a stage's skew comes from: the operator, its keys, and the shuffle that is uneven.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/diagnosis/explain/holdup.h"
#include "analyzer/diagnosis/plan/steps.h"

namespace skewscope {

// One shuffle as a stage read it.
struct ShuffleInput {
  NodeId exchange = no_node;
  NodeId reader = no_node;  // AQE's, if it coalesced or split the shuffle
  Partitioning partitioning;
  const RunStage* writer = nullptr;
  Amounts rows;  // empty before Spark 3, which logs only the sum of a task's shuffles
  Amounts bytes;

  explicit operator bool() const { return exchange != no_node; }
};

ShuffleInput shuffle_input(const StageTasks& tasks, NodeId exchange);

struct SkewSite {
  Operator kind = Operator::unknown;
  NodeId node = no_node;
  NodeId rows_from = no_node;  // the input whose rows are uneven
  Keys keys;                   // on that input
  ShuffleInput shuffle;

  std::optional<JoinStep> join;
  Side side = Side::left;
  bool both_sides = false;
  NodeId other_input = no_node;
  ShuffleInput other_shuffle;
};

SkewSite find_skew_site(const StageTasks& tasks, const Holdup& holdup);

// The nearest operator above a node, in its stage, that relies on how the rows are partitioned.
NodeId relies_on_partitioning(const PlanIndex& plan, NodeId node);

}  // namespace skewscope
