// The diagnosis of one run: a pure function of its facts and the thresholds.
#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnosis/finding.h"
#include "analyzer/diagnosis/measure/time_account.h"
#include "analyzer/diagnosis/spark_settings.h"
#include "analyzer/diagnosis/thresholds.h"
#include "analyzer/model/application.h"

namespace skewscope {

// The field's rule of thumb for max/median task duration: under 3, 3 to 5, 5 to 20, and over 20.
enum class SkewBand : std::uint8_t { ordinary, uneven, worth_fixing, extreme };

constexpr std::array<std::string_view, 4> skew_band_names = {"ordinary", "uneven", "worth-fixing", "extreme"};

struct StageProfile {
  std::string label;                     // what it does: "left join events × customers on customer_id"
  std::optional<double> duration_ratio;  // max over median, of successful tasks
  SkewBand band = SkewBand::ordinary;
  bool skew_join = false;
  std::int64_t skewed_partitions = 0;
  std::int64_t skewed_splits = 0;
  double coverage = 1;                        // the share of its finished tasks that the log shows
  std::optional<Cause> cause;                 // from the stage's finding, on each of its attempts
  std::optional<std::int64_t> tail_start_ms;  // from when only the stragglers were still running
  StageStanding standing;
  std::optional<std::size_t> finding;  // the position of the one that gives its cause
  Operator operator_kind = Operator::unknown;
  std::vector<std::string> keys;
  std::vector<std::string> tables;  // the operator's, one for each side
  std::string join_type;
  std::optional<std::string> written;  // the table that it writes, if it does; empty when the plan does not name it
  std::optional<NodeId> node;          // its principal one
  std::vector<NodeId> nodes;           // what it ran of its query's final plan
};

// What AQE did with one join of a final plan, or why it did nothing.
struct JoinDecision {
  std::int64_t query_id = 0;
  NodeId node = no_node;
  bool split = false;
  std::string text;  // "not split: full outer join"
};

// The run replayed on another number of task slots.
struct WhatIf {
  std::int64_t slots = 0;
  std::int64_t executors = 0;
  std::int64_t duration_ms = 0;
  bool as_run = false;
};

// So much of a run without a warning was not work that the run cannot be called healthy.
struct UnexplainedTime {
  std::int64_t ms = 0;
  TimeKind largest = TimeKind::driver;
};

struct Analysis {
  RunOutcome outcome = RunOutcome::succeeded;
  std::string verdict;  // a sentence or two
  std::int64_t recoverable_ms = 0;
  TimeAccount account;
  std::optional<UnexplainedTime> unexplained;
  std::optional<Price> price;
  std::vector<Finding> findings;     // most valuable first
  std::vector<StageProfile> stages;  // one per Application::stages
  std::vector<JoinDecision> joins;   // sorted by query and node
  std::vector<EffectiveSetting> skew_settings;
  std::vector<WhatIf> what_if;
  std::vector<std::string> checked;  // the ids of the rules that ran
};

Analysis analyze(const Application& app, const Thresholds& thresholds = {});

// Nothing when there is no finding.
std::optional<Severity> worst_severity(const Analysis& analysis);

}  // namespace skewscope
