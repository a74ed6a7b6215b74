// Which page of a list is wanted.
#pragma once

#include <cstdint>

namespace skewscope {

struct Paging {
  std::int64_t offset = 0;
  std::int64_t limit = 50;
};

}  // namespace skewscope
