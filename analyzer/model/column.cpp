#include "analyzer/model/column.h"

#include <algorithm>

namespace skewscope {

// Visits nothing in a constant column. The common widths get loops of their own, which take one load a row and no
// shift.
template <class Visit>
void Column::for_each(Visit visit) const {
  const auto loop = [&]<class Offset>(Offset offset) {
    const std::uint8_t* const end = bytes_.data() + (std::size_t{size_} * sizeof offset);
    const auto base = static_cast<std::uint64_t>(base_);
    for (const std::uint8_t* next = bytes_.data(); next != end; next += sizeof offset) {
      std::memcpy(&offset, next, sizeof offset);
      visit(static_cast<std::int64_t>(base + static_cast<std::uint64_t>(std::int64_t{offset})));
    }
  };
  if (width_ == 1) return loop(std::int8_t{});
  if (width_ == 2) return loop(std::int16_t{});
  if (width_ == 4) return loop(std::int32_t{});
  // Copies, because the compiler must assume that visit() changes the members.
  const unsigned width = width_;
  const auto base = static_cast<std::uint64_t>(base_);
  const std::uint8_t* const end = bytes_.data() + (std::size_t{size_} * width);
  for (const std::uint8_t* next = bytes_.data(); next != end; next += width) {
    std::uint64_t raw = 0;
    std::memcpy(&raw, next, sizeof raw);
    visit(static_cast<std::int64_t>(base + sign_extended(raw, width)));
  }
}

void Column::make_room(std::uint64_t offset) {
  unsigned width = std::max<unsigned>(width_, 1);
  while (sign_extended(offset, width) != offset) ++width;

  // A short column grows boldly, since an allocation costs more than its spare rows do.
  const std::size_t spare_rows =
      std::max<std::size_t>(size_ / 2, std::clamp<std::size_t>(3 * std::size_t{size_}, 32, 1024));
  const std::size_t rows = size_ + spare_rows;
  std::vector<std::uint8_t> grown((rows * width) + sizeof offset);
  if (width == width_) {
    std::memcpy(grown.data(), bytes_.data(), std::size_t{size_} * width);
  } else {
    for_each([next = grown.data(), width, base = base_](std::int64_t value) mutable {
      const std::uint64_t kept = static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(base);
      std::memcpy(next, &kept, sizeof kept);
      next += width;
    });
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
  std::vector<std::int64_t> all(size_, base_);
  for_each([next = all.data()](std::int64_t value) mutable { *next++ = value; });
  return all;
}

std::int64_t Column::saturated_sum() const {
  std::int64_t sum = 0;
  if (width_ == 0 && __builtin_mul_overflow(base_, size_, &sum)) return base_ > 0 ? INT64_MAX : INT64_MIN;
  for_each([&](std::int64_t value) { sum = saturating_add(sum, value); });
  return sum;
}

}  // namespace skewscope
