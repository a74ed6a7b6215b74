// The rhythm of a stream's batches: when it waited, and the trigger that its waits show.
#pragma once

#include <optional>

#include "analyzer/model/stream.h"

namespace skewscope {

// Whether the stream stood idle between the batch before and this one.
bool waited_before(const StreamBatches& batches, std::size_t row);

// Spark logs no trigger, but a batch that waited for one starts on a multiple of its interval. Nothing for a stream
// that has none, that hardly ever waited, or whose interval is not whole seconds.
std::optional<double> trigger_ms_of(const StreamBatches& batches);

}  // namespace skewscope
