// The parts of a finding that every rule words alike.
#pragma once

#include "analyzer/diagnosis/explain/diagnosis.h"
#include "analyzer/diagnosis/finding.h"

namespace skewscope {

// All but the sentences and fixes.
Finding finding_for(const Diagnosis& diagnosis, std::string_view rule);

// The evidence line for a diagnosis's other stages; empty when there are none.
std::string other_stages_line(const Diagnosis& diagnosis);

// "Stage 6, the left join of `events` with `customers` on `customer_id`,"
std::string stage_subject(const RunStage& stage, NodeId node = no_node);
inline std::string stage_subject(const Diagnosis& diagnosis) {
  return stage_subject(diagnosis.worst(), diagnosis.stages.front().node);
}

// A fix that changes settings, with the code to do so.
Fix settings_fix(std::string kind, std::string title, std::string explanation, Settings settings);

}  // namespace skewscope
