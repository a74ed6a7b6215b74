// Finds where one of many words may start, in any letter case, with one look-up for each byte.
// Plans name a `key` every few dozen bytes, and starting RE2 again after each would cost more than the search.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace skewscope {

class Clues {
 public:
  // Only its first three bytes count. It must have two.
  void add(std::string_view word) {
    const std::size_t pair = shifted(shifted(0, word[0]), word[1]);
    if (word.size() > 2) starts_[shifted(pair, word[2])] = true;
    else std::fill_n(&starts_[pair * classes], classes, true);
  }

  // The size of the text when there is none.
  std::size_t find(std::string_view text, std::size_t from) const {
    if (from + 2 > text.size()) return text.size();
    std::size_t three = shifted(shifted(0, text[from]), text[from + 1]);
    for (std::size_t at = from + 2; at < text.size(); ++at) {
      three = shifted(three, text[at]);
      if (starts_[three]) return at - 2;
    }
    return text.size() - (starts_[shifted(three, ' ')] ? 2 : 0);
  }

 private:
  static constexpr std::size_t classes = 32;
  static constexpr std::size_t triples = classes * classes * classes;

  static std::size_t shifted(std::size_t earlier, char byte) {
    static constexpr auto class_of = [] {
      constexpr std::string_view told_apart = "abcdefghijklmnopqrstuvwxyz-_:/.";
      std::array<std::uint8_t, 256> table{};
      for (std::size_t at = 0; at < told_apart.size(); ++at)
        table[static_cast<std::uint8_t>(told_apart[at])] = static_cast<std::uint8_t>(at + 1);
      for (std::size_t letter = 0; letter < 26; ++letter) table['A' + letter] = table['a' + letter];
      return table;
    }();
    return ((earlier * classes) + class_of[static_cast<std::uint8_t>(byte)]) % triples;
  }

  std::array<bool, triples> starts_{};
};

}  // namespace skewscope
