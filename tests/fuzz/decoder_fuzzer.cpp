// One codec, named by SKEWSCOPE_DECODER. Unless its data is corrupt, how the bytes arrive must not matter.
#include <algorithm>
#include <vector>

#include "analyzer/eventlog/bytes/decoders.h"
#include "tests/fuzz/fuzzing.h"

namespace skewscope::test {
namespace {

constexpr std::size_t max_text_bytes = std::size_t{1} << 20;

struct Decoded {
  std::string text;
  std::vector<DamageKind> damage;

  bool operator==(const Decoded&) const = default;
};

Decoded decode(const std::string& packed, std::size_t input_step, std::size_t output_step) {
  Decoded decoded;
  const auto decoder =
      SKEWSCOPE_DECODER(std::make_unique<BufferedSource>(std::make_unique<MemorySource>(packed, input_step)),
                        [&](DamageKind kind) { decoded.damage.push_back(kind); });
  decoded.text = read_all(*decoder, max_text_bytes, output_step);
  return decoded;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string packed = as_text(data, size);
  const Decoded at_once = decode(packed, SIZE_MAX, 16384);
  const Decoded in_pieces = decode(packed, 1 + (size % 97), 1 + (size % 1021));
  const bool comparable =
      at_once.text.size() < max_text_bytes && std::ranges::count(at_once.damage, DamageKind::corrupt_block) == 0;
  require(!comparable || at_once == in_pieces, "the same text and damage, whatever the size of reads");
  return 0;
}

}  // namespace skewscope::test
