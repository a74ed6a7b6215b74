// skewscope compare: what differs between two runs, with no database.
#pragma once

#include <string>
#include <vector>

namespace skewscope {

struct CompareOptions {
  std::string before;
  std::string after;
  std::string format = "text";
  std::string config;
  std::vector<std::string> fail_on;  // "regression" or "new-finding"
};

int run_compare(const CompareOptions& options);

}  // namespace skewscope
