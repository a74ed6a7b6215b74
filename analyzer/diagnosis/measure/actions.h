// What the program asked of Spark, one call at a time: a query with those nested in it, or a job outside any query.
#pragma once

#include "analyzer/diagnosis/measure/run.h"

namespace skewscope {

// One of the two is set.
struct ActionRef {
  const Query* query = nullptr;
  const Job* job = nullptr;

  bool operator==(const ActionRef&) const = default;
};

struct Action : ActionRef {
  double from_ms = 0;
  double to_ms = 0;
  std::vector<const RunStage*> stages;
};

// Neither is set where the log lacks the stage's job.
ActionRef action_behind(const Run& run, const RunStage& stage);

// Those that ended, in the order of their starts, without the batches of streams.
std::vector<Action> actions_of(const Run& run);

// What the stage's own tasks added to a node's metric. A plan's total also counts other stages that ran the node.
double own_total(const RunStage& stage, NodeId node, SqlMetric metric);

// The stage's part of the account that would shrink with its tasks: their work, and the slots idle beside it.
double scalable_ms(const StageTime& time);

}  // namespace skewscope
