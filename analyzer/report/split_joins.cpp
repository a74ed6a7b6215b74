#include "analyzer/report/split_joins.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/model/units.h"
#include "analyzer/stats/estimates.h"

namespace skewscope {

SplitJoins split_joins_of(const Application& app, const Analysis& analysis) {
  const auto profile_of = [&](const StageAttempt* stage) -> const StageProfile& {
    return analysis.stages.at(static_cast<std::size_t>(stage - app.stages.data()));
  };
  SplitJoins joins;
  double partitions = 0;
  double splits = 0;
  for (const StageAttempt& stage : app.stages) {
    const bool is_retry = !joins.stages.empty() && joins.stages.back()->key.stage_id == stage.key.stage_id;
    if (!profile_of(&stage).skew_join || stage.tasks.size() == 0 || is_retry) continue;
    joins.stages.push_back(&stage);
    partitions += real(profile_of(&stage).skewed_partitions);
    splits += real(profile_of(&stage).skewed_splits);
  }
  if (joins.stages.empty()) return joins;
  std::ranges::stable_sort(joins.stages, std::greater(),
                           [&](const StageAttempt* stage) { return profile_of(stage).skewed_splits; });
  const StageAttempt* first = joins.stages.front();
  const std::string where = fmt::format("stage {} ({})", first->key.stage_id, named(profile_of(first).label));
  // Some engines mark the join and log no numbers.
  const std::string numbers =
      splits > 0 ? fmt::format(": {} became {}", counted(partitions, "skewed partition"), counted(splits, "split"))
                 : "";
  joins.sentence = joins.stages.size() == 1 ? fmt::format("AQE split the join in {}{}.", where, numbers)
                                            : fmt::format("AQE split joins in {}, most in {}{}{}.",
                                                          counted(real(joins.stages.size()), "stage"), where, numbers,
                                                          splits > 0 ? " in all" : "");
  return joins;
}

}  // namespace skewscope
