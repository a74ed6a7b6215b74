// The settings that a run's findings recommend, as the lines of one spark-defaults.conf.
#pragma once

#include <string>

#include "analyzer/diagnosis/finding.h"

namespace skewscope {

// Empty when no finding has a setting among its fixes. No key is set twice, and each has its reason in a comment.
std::string settings_block(const std::vector<Finding>& findings);

}  // namespace skewscope
