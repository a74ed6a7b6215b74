// What would let a stream keep up.
#pragma once

#include "analyzer/diagnosis/explain/stream_lag.h"

namespace skewscope {

struct StreamCure {
  enum class Kind : std::uint8_t {
    bound_state,
    fewer_state_partitions,  // to `amount`
    raise_limit,             // to `amount` rows in a batch, or zero where the log does not tell
    quicker_listing,
    larger_batches,
    more_slots,  // `amount` in all, or zero
  };

  Kind kind;
  std::int64_t amount = 0;
};

// In the order to try them.
std::vector<StreamCure> advise_stream(const StreamLag& lag);

}  // namespace skewscope
