// Archives and the codecs inside and around them, through the reader's front door.
#include "analyzer/eventlog/read_log.h"
#include "analyzer/model/text.h"
#include "tests/fuzz/fuzzing.h"

namespace skewscope::test {

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  bool answered = false;
  read_log("input", std::make_unique<MemorySource>(as_text(data, size)), fuzzing_options(),
           {[&](Application&& /*app*/) { answered = true; },
            [&](const Refusal& refusal) {
              answered |= !refusal.stray;
              require(valid_utf8(refusal.sentence()) == refusal.sentence(), "messages are UTF-8");
            }});
  require(answered, "every input gives an application or a refusal");
  return 0;
}

}  // namespace skewscope::test
