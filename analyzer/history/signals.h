// What in a run is worth telling someone about, given the runs before it.
#pragma once

#include "analyzer/history/trend.h"

namespace skewscope {

constexpr std::string_view regression_topic = "regression";
constexpr std::string_view failure_topic = "failure";

// Signals with the same pipeline, step and topic are one incident.
struct Signal {
  std::string step;  // its key; empty when it is about the whole run
  std::string topic;
  std::string headline;  // follows the pipeline's name: "took 23 s, usually 12 s"
  std::string context;   // what the history adds to the finding
  Finding finding;
  bool live = false;  // seen while the run goes on, so its end will tell more
};

// For a finding that no rule made: sets its stage and, where the plan shows them, the query, node, operator and keys.
void place_on_stage(Finding& finding, const Application& app, const Analysis& analysis, const StageAttempt& stage);

// The last of the runs is the analysed one. The most valuable come first.
std::vector<Signal> signals_of(const Application& app, const Analysis& analysis, std::span<const Outline> runs,
                               std::span<const Judgement> judgements);

}  // namespace skewscope
