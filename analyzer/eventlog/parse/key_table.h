// Keys that come from a catalogue and not from literals, laid out so that comparing one takes no call and no loop.
#pragma once

#include <array>
#include <stdexcept>
#include <vector>

#include "analyzer/eventlog/parse/json_fields.h"

namespace skewscope::json {

class KeyTable {
 public:
  struct Entry {
    std::array<std::uint64_t, 4> words{};  // the name and its closing quote
    std::array<std::uint64_t, 4> masks{};
    std::size_t position = 0;  // the caller's own

    bool matches(Key key) const {
      const auto differs = [&](std::size_t at) {
        std::uint64_t word = 0;
        std::memcpy(&word, key.raw() + (at * sizeof word), sizeof word);
        return (word & masks[at]) ^ words[at];
      };
      return (differs(0) | differs(1) | differs(2) | differs(3)) == 0;
    }
  };

  void add(std::string_view name, std::size_t position) {
    const std::string quoted = std::string(name) + '"';
    Entry& entry = entries_.emplace_back(Entry{.position = position});
    if (quoted.size() > sizeof entry.words) throw std::length_error("too long for a KeyTable: " + quoted);
    std::memcpy(entry.words.data(), quoted.data(), quoted.size());
    std::memset(entry.masks.data(), 0xFF, quoted.size());
  }

  // Finds the keys of one object. They nearly always come in the table's order, so it goes on from the last match.
  class Search {
   public:
    explicit Search(const KeyTable& table)
        : first_(table.entries_.data()), last_(first_ + table.entries_.size()), expected_(first_) {}

    const Entry* find(Key key) {
      const Entry* found = find_between(expected_, last_, key);
      if (found == nullptr) found = find_between(first_, expected_, key);
      if (found != nullptr) expected_ = found + 1;
      return found;
    }

   private:
    static const Entry* find_between(const Entry* entry, const Entry* last, Key key) {
      for (; entry != last; ++entry) {
        if (entry->matches(key)) return entry;
      }
      return nullptr;
    }

    const Entry* first_;
    const Entry* last_;
    const Entry* expected_;
  };

 private:
  std::vector<Entry> entries_;
};

}  // namespace skewscope::json
