// What a rule is given. Rules do not see each other's findings, so their order does not matter: whatever two of them
// must agree on is a fact here, or a function that both call.
#pragma once

#include "analyzer/diagnosis/explain/diagnosis.h"

namespace skewscope {

// Why each held-up stage was, so that no rule reports its symptoms again.
class StageCauses {
 public:
  explicit StageCauses(const Run& run) : first_(run.stages().data()), entries_(run.stages().size()) {}

  void set(const RunStage& stage, Cause cause, bool died_of_it) {
    entries_.at(position_of(stage)) = {cause, died_of_it};
  }

  std::optional<Cause> of(const RunStage& stage) const { return entries_.at(position_of(stage)).cause; }
  bool is_skewed(const RunStage& stage) const { return of(stage) && is_data_skew(*of(stage)); }
  bool died_of_skew(const RunStage& stage) const { return entries_.at(position_of(stage)).died_of_it; }

 private:
  struct Entry {
    std::optional<Cause> cause;
    bool died_of_it = false;
  };

  std::size_t position_of(const RunStage& stage) const { return static_cast<std::size_t>(&stage - first_); }

  const RunStage* first_;
  std::vector<Entry> entries_;
};

struct Inquiry {
  const Run& run;
  const StageCauses& causes;
  RuleOptions options;
};

}  // namespace skewscope
