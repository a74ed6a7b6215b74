// Memory for what a chunk's events point to, freed all at once.
#pragma once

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
    auto* const first = static_cast<Item*>(memory_->allocate(items.size_bytes(), alignof(Item)));
    std::uninitialized_copy_n(items.data(), items.size(), first);
    return {first, items.size()};
  }

  std::string_view copy(std::string_view text) {
    const std::span<const char> kept = copy<char>(text);
    return {kept.data(), kept.size()};
  }

 private:
  static constexpr std::size_t first_block_bytes = std::size_t{32} << 10;
  std::unique_ptr<std::pmr::monotonic_buffer_resource> memory_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>(first_block_bytes);
};

}  // namespace skewscope
