// All that is known about one skewed stage: what its cures and its wording are made from.
#pragma once

#include <optional>

#include "analyzer/diagnosis/explain/aqe.h"
#include "analyzer/diagnosis/explain/forecast.h"
#include "analyzer/diagnosis/explain/keys/hot_reducer.h"
#include "analyzer/diagnosis/explain/skew_site.h"

namespace skewscope {

struct SkewCase {
  const StageTasks& tasks;
  const Holdup& holdup;
  const Forecast& forecast;
  SkewSite site;
  std::optional<Placeholder> hot_key;
  std::vector<OtherHotKey> other_hot_keys;
  AqeVerdict aqe;

  const RunStage& stage() const { return tasks.stage; }
  // Only where the site has a node.
  const PlanIndex& plan() const { return *tasks.stage.plan; }
  SparkSettings settings() const { return tasks.run.settings(tasks.stage.query); }
  const Partition& worst() const { return tasks.partitions[holdup.worst()]; }
  bool is_streaming() const { return runs_in_stream(tasks.run.app(), *tasks.stage.main); }
  // How many partitions the shuffle has, before AQE merges any.
  double reducers() const { return std::max(real(site.shuffle.partitioning.partitions), stage().partitions()); }
};

}  // namespace skewscope
