// Memory for what a chunk's events point to, freed all at once.
#pragma once

#include <array>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>

namespace skewscope {

class Arena {
 public:
  template <class Item>
  std::span<const Item> copy(std::span<const Item> items) {
    if (items.empty()) return {};
    auto* const first = static_cast<Item*>(memory_->resource.allocate(items.size_bytes(), alignof(Item)));
    std::uninitialized_copy_n(items.data(), items.size(), first);
    return {first, items.size()};
  }

  std::string_view copy(std::string_view text) {
    const std::span<const char> kept = copy<char>(text);
    return {kept.data(), kept.size()};
  }

  void clear() { memory_->resource.release(); }

 private:
  struct Memory {
    std::array<std::byte, std::size_t{48} << 10> first_block;  // enough for an ordinary chunk
    std::pmr::monotonic_buffer_resource resource{first_block.data(), first_block.size()};
  };

  std::unique_ptr<Memory> memory_ = std::make_unique_for_overwrite<Memory>();
};

}  // namespace skewscope
