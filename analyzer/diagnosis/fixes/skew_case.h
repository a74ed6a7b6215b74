// All that is known about one skewed stage: what its explanation and its fixes are made from.
#pragma once

#include <optional>

#include "analyzer/diagnosis/aqe.h"
#include "analyzer/diagnosis/causes/culprit.h"
#include "analyzer/diagnosis/fixes/forecast.h"
#include "analyzer/diagnosis/keys/placeholders.h"

namespace skewscope {

struct SkewCase {
  const StageTasks& tasks;
  const Holdup& holdup;
  const Forecast& forecast;
  Culprit culprit;
  std::optional<Placeholder> hot_key;
  AqeVerdict aqe;

  const RunStage& stage() const { return tasks.stage; }
  // Only where the culprit has a node.
  const PlanIndex& plan() const { return *tasks.stage.plan; }
  SparkSettings settings() const { return tasks.run.settings(tasks.stage.query); }
  const Partition& worst() const { return tasks.partitions[holdup.worst()]; }
};

// Only those valid for this plan and version of Spark, cheapest first.
std::vector<Fix> fixes_for(const SkewCase& skew);

// The query that shows the hot keys; nothing when no key is known.
std::optional<Fix> census_for(const SkewCase& skew);

}  // namespace skewscope
