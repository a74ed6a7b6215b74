// What a rule found, and what to do about it. In prose, names from the log stand between backticks.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/diagnosis/cause.h"
#include "analyzer/diagnosis/explain/keys/placeholders.h"
#include "analyzer/diagnosis/measure/time_account.h"
#include "analyzer/model/query.h"
#include "analyzer/model/stage.h"

namespace skewscope {

struct Snippet {
  std::string language;  // pyspark, scala, sql or conf
  std::string code;
};

struct Fix {
  std::string kind;
  std::string title;
  std::string explanation;
  std::optional<std::int64_t> saving_ms;  // an estimate of how much sooner the query would finish
  Settings settings;                      // Spark settings to change, if that is the fix
  std::vector<Snippet> snippets;
};

// What one of a finding's stages lost.
struct StageClaim {
  std::int32_t stage_id = 0;
  std::int64_t lost_ms = 0;
};

struct Finding {
  std::string rule;
  Severity severity = Severity::info;
  Confidence confidence = Confidence::high;
  std::string title;  // one sentence, with the measured numbers
  std::string explanation;
  std::vector<std::string> evidence;
  std::int64_t lost_ms = 0;        // an estimate of the wall-clock time that this cost
  TimeKind part = TimeKind::work;  // of the time account, which it explains
  bool is_fatal = false;           // it made a job fail
  bool is_fallback = false;        // see Diagnosis

  std::optional<StageKey> stage;
  std::vector<StageClaim> stages;  // that one, and any others with the same cause
  std::optional<std::int64_t> query_id;
  std::optional<NodeId> node;  // in the query's final plan
  std::string call_site;

  // Only on the one finding that explains a held-up stage.
  std::optional<Cause> cause;
  Operator operator_kind = Operator::unknown;
  std::vector<std::string> keys;
  std::string join_type;
  std::string skewed_side;  // left, right or both
  std::vector<std::string> tables;
  std::optional<std::string> hot_key;
  std::optional<double> hot_key_coincidence;  // the chance that some other key would match as well
  std::optional<HotPartition> hot_partition;
  std::optional<std::int64_t> floor_ms;  // below which no cluster can bring the stage
  std::string aqe;                       // why AQE left it: see docs/diagnosis.md
  std::string aqe_explanation;
  std::optional<AqeSizes> aqe_sizes;
  std::vector<std::int64_t> task_ids;  // the tasks that held the stage up, worst first
  std::optional<Fix> census;           // a query that confirms the cause

  // Only on a stuck stage, which the service finds.
  std::optional<std::int64_t> since_ms;  // while its clock runs
  std::optional<std::int64_t> incident_id;

  std::vector<Fix> fixes;  // in the order to try them
};

}  // namespace skewscope
