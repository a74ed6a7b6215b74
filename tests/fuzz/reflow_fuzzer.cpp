// The JSON reflow, which may only put white space in the place of other bytes.
#include <algorithm>

#include "analyzer/eventlog/bytes/decoders.h"
#include "tests/fuzz/fuzzing.h"

namespace skewscope::test {

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string json = as_text(data, size);
  const auto reflowed = [&](std::size_t step) {
    return read_all(*reflow_json(std::make_unique<BufferedSource>(std::make_unique<MemorySource>(json, step))),
                    SIZE_MAX, 4096);
  };
  const std::string lines = reflowed(SIZE_MAX);
  require(lines == reflowed(1 + (size % 13)), "the same lines, whatever the size of reads");
  require(std::ranges::equal(json, lines,
                             [](char before, char after) { return after == before || after == ' ' || after == '\n'; }),
          "bytes are kept, or become white space");
  return 0;
}

}  // namespace skewscope::test
