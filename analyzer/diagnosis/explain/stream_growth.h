// What grows from batch to batch and should not: a source's backlog, or an operator's state.
#pragma once

#include "analyzer/diagnosis/explain/stream_lag.h"

namespace skewscope {

std::optional<GrowingBacklog> growing_backlog(const StreamingQuery& stream, const RuleOptions& options);

// Whether a source had a backlog and is working it off, as in a backfill.
bool is_catching_up(const StreamingQuery& stream);

// `last_query` is of its last batch, or null.
std::optional<GrowingState> growing_state(const StreamingQuery& stream, const Query* last_query, double min_rows);

}  // namespace skewscope
