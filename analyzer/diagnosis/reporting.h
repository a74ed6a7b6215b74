// What all rules share: options, severity, folding repeats, and the start of a finding about a stage.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analyzer/diagnosis/run.h"
#include "analyzer/diagnosis/thresholds.h"

namespace skewscope {

class RuleOptions {
 public:
  RuleOptions(const Thresholds& thresholds, std::string_view rule) : thresholds_(&thresholds), rule_(rule) {}

  std::string_view rule() const { return rule_; }
  double operator[](std::string_view option) const { return thresholds_->get(rule_, option); }

 private:
  const Thresholds* thresholds_;
  std::string_view rule_;
};

// By the rule's min_lost_ms and min_share. Nothing when the loss is too small to mention.
std::optional<Severity> severity_of(const Run& run, const RuleOptions& options, double lost_ms);

struct StageLoss {
  const RunStage* stage = nullptr;
  double lost_ms = 0;
  bool always_noted = false;  // worth a note however little it lost
};

// One stage, or the worst of many that do the same work, as in a loop or a stream.
struct Recurrence {
  StageLoss worst;
  double total_lost_ms = 0;
  std::vector<const RunStage*> stages;  // all of them
};

// Greatest loss first. Up to three stages alike stay apart, as two actions on one DataFrame should.
std::vector<Recurrence> fold_repeats(std::vector<StageLoss> losses);

// The evidence line for the other stages; empty when there are none.
std::string repeats_line(const Recurrence& recurrence);

// With the stage, query, node and call site filled in.
Finding stage_finding(const RunStage& stage, std::string_view rule, NodeId node = no_node);
// "Stage 6, the left join of `events` with `customers` on `customer_id`,"
std::string stage_subject(const RunStage& stage, NodeId node = no_node);

// Folds the losses, and for the worst few that are worth a word has `describe` fill in the finding.
void report_stages(const Run& run, const RuleOptions& options, std::vector<StageLoss> losses,
                   const std::function<void(const RunStage&, Finding&)>& describe, std::vector<Finding>& findings);

// A fix that changes settings, with the code to do so.
Fix settings_fix(std::string kind, std::string title, std::string explanation, Settings settings);

}  // namespace skewscope
