// Order statistics without a sort.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace skewscope {

// What would stand at these positions if the values were sorted. The positions must not fall, and must be within the
// values, which are used up.
std::vector<std::int64_t> values_at_ranks(std::vector<std::int64_t>& values, std::span<const std::size_t> wanted_ranks);

}  // namespace skewscope
