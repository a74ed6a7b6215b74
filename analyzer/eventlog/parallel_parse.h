// Parses a log's chunks on several threads, and hands them over one at a time, in file order.
#pragma once

#include <functional>

#include "analyzer/eventlog/line_chunker.h"
#include "analyzer/eventlog/parse/chunk_parser.h"

namespace skewscope {

struct ChunkResult {
  ParsedChunk parsed;
  std::size_t part = 0;
  std::int64_t text_bytes = 0;
  std::vector<DamageKind> decoder_damage;
};

// The first exception, from reading or from consume, stops all threads and is rethrown.
void parse_in_order(LineChunker& chunker, unsigned threads, const std::function<void(ChunkResult&)>& consume);

}  // namespace skewscope
