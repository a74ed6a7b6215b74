#include "analyzer/model/column.h"

#include <algorithm>

namespace skewscope {

void Column::make_room(std::uint64_t offset) {
  unsigned width = std::max<unsigned>(width_, 1);
  while (sign_extended(offset, width) != offset) ++width;

  constexpr std::size_t min_spare_rows = 16;
  const std::size_t rows = size_ + std::max<std::size_t>(size_ / 2, min_spare_rows);
  std::vector<std::uint8_t> grown((rows * width) + sizeof offset);
  if (width == width_) {
    std::memcpy(grown.data(), bytes_.data(), std::size_t{size_} * width);
  } else {
    for (std::size_t row = 0; row < size_; ++row) {
      const std::uint64_t kept = static_cast<std::uint64_t>((*this)[row]) - static_cast<std::uint64_t>(base_);
      std::memcpy(grown.data() + (row * width), &kept, sizeof kept);
    }
  }
  bytes_ = std::move(grown);
  width_ = static_cast<std::uint8_t>(width);
}

void Column::shrink_to_fit() {
  if (width_ == 0) return;
  bytes_.resize((std::size_t{size_} * width_) + sizeof base_);
  bytes_.shrink_to_fit();
}

std::vector<std::int64_t> Column::values() const {
  std::vector<std::int64_t> all(size_);
  for (std::size_t row = 0; row < size_; ++row) all[row] = (*this)[row];
  return all;
}

}  // namespace skewscope
