// skewscope explain: the rules' pages.
#pragma once

#include <string>

namespace skewscope {

// Lists the rules when none is named.
int run_explain(const std::string& rule_id);

}  // namespace skewscope
