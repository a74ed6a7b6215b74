// The conditions of --fail-on: a severity, "skew", "any-skew", "failed", or a rule's id.
#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnosis/analysis.h"

namespace skewscope {

class Gate {
 public:
  // Throws, naming the word, at one that is no condition.
  explicit Gate(std::vector<std::string> conditions);

  // One line for each thing in the run that meets a condition.
  std::vector<std::string> breaches(const Analysis& analysis) const;

 private:
  std::vector<std::string> conditions_;
};

}  // namespace skewscope
