// Rules about streams.
#include "analyzer/diagnosis/rules/catalogue.h"
#include "analyzer/diagnosis/word/stream_words.h"

namespace skewscope {

Rules stream_rules() {
  return {
      {"stream-lag", "A stream does not keep up, or its state grows without bound",
       graded_loosely(
           {{"min_batches", 3, "Batches over which a lag or an overrun must last. Fewer are a burst."},
            {"min_batches_behind", 3, "The growth of a Kafka lag, in batches of the usual size."},
            {"min_slowdown", 2, "The latest batches' time over that of the earliest."},
            {"min_batch_ms", 5000, "A batch's time, below which a stream without a known trigger is quick enough."},
            {"min_state_rows", 500'000,
             "Rows of growing state from which it warns: about 100 MiB of heap. From a tenth of this it is a note."}}),
       explain_and_word<explain_stream_lag, word_stream_lag>},
  };
}

}  // namespace skewscope
