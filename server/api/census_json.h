// Reads the body of a posted census.
#pragma once

#include "analyzer/history/census.h"

namespace skewscope {

// Throws ErrorKind::usage, naming the field, at anything missing, unknown or impossible.
Census parse_census(const std::string& body);

}  // namespace skewscope
