// A digest file can come from anywhere, while the analysis trusts what the log reader guarantees of a model.
#pragma once

#include "analyzer/model/application.h"

namespace skewscope {

// Whether records are in order, positions lead somewhere, plans are trees, and numbers are in the reader's ranges.
bool is_consistent(const Application& app);

}  // namespace skewscope
