// What a plan node is, whatever Spark's version or the vendor calls it.
#pragma once

#include <cstdint>
#include <string_view>

#include "analyzer/model/query.h"

namespace skewscope {

enum class NodeKind : std::uint8_t {
  other,
  plumbing,  // code generation, query stages, row conversions and watermarks: they change no row
  scan,
  filter,
  project,
  sort,
  exchange,
  reused_exchange,
  shuffle_reader,  // AQE's, above a shuffle that it coalesced or split
  shuffle_source,  // Photon's reading end of an exchange
  broadcast,
  shuffle_join,  // sort-merge or shuffled hash
  broadcast_join,
  nested_loop_join,  // with or without a broadcast
  aggregate,
  grouped_function,  // applyInPandas, mapGroups and their kind
  row_function,      // Python or JVM code applied to rows or batches, however they are partitioned
  stateful,          // keeps a stream's state by key; a join of two streams is one
  window,
  group_limit,  // keeps the first rows of each of a window's groups
  generate,
  expand,  // a copy of each row for each grouping set or distinct aggregate
  sample,
  coalesce,
  limit,
  union_all,
  subquery,
  write,
};

NodeKind kind_of(const PlanNode& node);

inline bool is_join(NodeKind kind) {
  return kind == NodeKind::shuffle_join || kind == NodeKind::broadcast_join || kind == NodeKind::nested_loop_join;
}

// Whether AQE split this join's skewed partitions.
bool is_skew_join(const PlanNode& node);

// The SQL metrics that Skewscope reads.
enum class SqlMetric : std::uint8_t {
  other,
  output_rows,
  shuffle_records_read,
  shuffle_bytes_read,  // local and remote are two metrics of this one meaning
  shuffle_records_written,
  shuffle_bytes_written,
  data_bytes,  // before compression
  spill_bytes,
  files_read,
  file_bytes_read,
  files_skipped,
  files_written,
  file_bytes_written,
  rows_copied,   // by a MERGE, UPDATE or DELETE, unchanged
  rows_changed,  // updated and deleted are two metrics of this one meaning
  rows_inserted,
  skewed_partitions,
  skewed_splits,
  partition_bytes,
  sort_ms,
  broadcast_ms,  // building and sending are two metrics of this one meaning
};

SqlMetric meaning_of(std::string_view metric_name);

// Whether diagnosis needs this metric for each task, and not only as a total.
bool is_read_per_task(NodeKind node, SqlMetric metric);

}  // namespace skewscope
