// The rules by family. Each entry ties a rule's id and options to the step that explains and the one that words.
#pragma once

#include "analyzer/diagnosis/explain/inquiry.h"
#include "analyzer/diagnosis/rule.h"
#include "analyzer/diagnosis/word/findings.h"

namespace skewscope {

using Rules = std::vector<Rule>;

Rules holdup_rules();
Rules failure_rules();
Rules memory_rules();
Rules partition_rules();
Rules join_rules();
Rules file_rules();
Rules cluster_rules();
Rules work_rules();
Rules stream_rules();

// A Rule::check from `Explain(const Inquiry&)`, which gives a vector of Found, and `Word(const Run&, const Found&,
// Finding&)`, which adds the sentences and fixes.
template <auto Explain, auto Word>
void explain_and_word(const Inquiry& inquiry, std::vector<Finding>& findings) {
  for (const auto& found : Explain(inquiry)) {
    Finding& finding = findings.emplace_back(finding_for(found, inquiry.options.rule()));
    Word(inquiry.run, found, finding);
    if (std::string line = other_stages_line(found); !line.empty()) finding.evidence.push_back(std::move(line));
  }
}

// Three seconds is above the jitter of a JVM's first tasks, and 3% is about what two runs of one job differ by.
inline std::vector<RuleOption> graded(std::vector<RuleOption> own, double min_lost_ms = 3000, double min_share = 0.03) {
  own.push_back({"min_lost_ms", min_lost_ms, "Time lost from which it warns. From a third of this it is a note."});
  own.push_back({"min_share", min_share, "And the share of the run's busy time, unless ten minutes are lost."});
  return own;
}

// Estimated or passing losses must be larger before they are worth a warning.
inline std::vector<RuleOption> graded_loosely(std::vector<RuleOption> own) {
  return graded(std::move(own), 10'000, 0.1);
}

constexpr RuleOption few_rows = {"min_rows", 1000, "Rows in the task. Fewer are not worth spreading."};

}  // namespace skewscope
