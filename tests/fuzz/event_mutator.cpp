// Most changes to single bytes only break a line's JSON. These keep it whole, so that the builder and the
// diagnosis meet events that are missing, repeated, out of order, or full of extreme numbers.
#include <algorithm>
#include <array>
#include <random>
#include <string_view>

#include "tests/fuzz/fuzzing.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace skewscope::test {
namespace {

class EventMutator {
 public:
  EventMutator(std::string text, unsigned seed) : text_(std::move(text)), random_(seed) {}

  // Empty when it is libFuzzer's turn.
  std::string mutate() && {
    switch (below(8)) {
      case 0:
        take_lines();
        break;
      case 1:
        insert_lines(take_lines());
        break;
      case 2:
        insert_lines(std::string(pick_lines()));
        break;
      case 3:
      case 4:
        replace_number(1);
        break;
      case 5:
        replace_number(1 + below(200));
        break;
      default:
        return {};
    }
    return std::move(text_);
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % std::max<std::size_t>(bound, 1); }
  std::size_t line_start() { return text_.rfind('\n', below(text_.size())) + 1; }

  std::string_view pick_lines() {
    const std::size_t start = line_start();
    const std::size_t reach = below(2) == 0 ? 0 : below(text_.size() / 8);
    const std::size_t end = std::min(text_.find('\n', start + reach), text_.size() - 1) + 1;
    return std::string_view(text_).substr(start, end - start);
  }

  std::string take_lines() {
    const std::string_view picked = pick_lines();
    std::string lines(picked);
    text_.erase(static_cast<std::size_t>(picked.data() - text_.data()), lines.size());
    return lines;
  }

  void insert_lines(const std::string& lines) { text_.insert(line_start(), lines); }

  // Gives one number a new value, and so the next ones that follow the same key.
  void replace_number(std::size_t places) {
    constexpr std::string_view digits = "0123456789";
    constexpr auto values = std::to_array<std::string_view>(
        {"0", "1", "2", "-1", "200", "65536", "2147483647", "-2147483648", "70368744177663", "1152921504606846975",
         "9223372036854775807", "-9223372036854775808", "1e300", "0.5", "null", "[]", "{}"});
    constexpr std::size_t key_bytes = 12;
    std::size_t start = text_.find_first_of(digits, below(text_.size()));
    if (start == std::string::npos) return;
    start = text_.find_last_not_of(digits, start) + 1;
    if (start < key_bytes) return;
    const std::string key = text_.substr(start - key_bytes, key_bytes);
    const std::string_view value = values.at(below(values.size()));
    for (std::size_t at = start - key_bytes; places > 0 && at != std::string::npos; --places) {
      start = at + key_bytes;
      text_.replace(start, text_.find_first_not_of(digits, start) - start, value);
      at = text_.find(key, start);
    }
  }

  std::string text_;
  std::minstd_rand random_;
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  const std::string mutated = size == 0 ? std::string() : EventMutator(as_text(data, size), seed).mutate();
  if (mutated.empty() || mutated.size() > max_size) return LLVMFuzzerMutate(data, size, max_size);
  std::ranges::copy(mutated, data);
  return mutated.size();
}

}  // namespace skewscope::test
