// The one formula for how many ways to spread a hot key.
#pragma once

#include <algorithm>
#include <cmath>

#include "analyzer/model/units.h"

namespace skewscope {

// Enough that each piece is no larger than an ordinary partition. More than there are partitions would spread nothing.
inline std::int64_t salts_for(double hottest_rows, double ordinary_rows, double partitions) {
  return rounded(
      std::max(1.0, std::min(partitions, std::ceil(hottest_rows * partitions / std::max(1.0, ordinary_rows)))));
}

}  // namespace skewscope
