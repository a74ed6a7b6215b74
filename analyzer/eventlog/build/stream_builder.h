// Gathers one run of a streaming query, batch by batch.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "analyzer/eventlog/build/text_keeper.h"
#include "analyzer/eventlog/parse/events.h"

namespace skewscope {

class StreamBuilder {
 public:
  // Each is false for a repeated event.
  bool start(const event::StreamStart& start, TextKeeper& texts);
  bool add(event::StreamProgress& batch, TextKeeper& texts);
  bool end(event::StreamEnd& end, std::int64_t latest_ms, TextKeeper& texts);

  StreamingQuery finish() &&;

 private:
  void identify(const event::StreamIdentity& stream, TextKeeper& texts);
  void add_sources(std::vector<event::SourceProgress>& sources, TextKeeper& texts);
  void add_states(std::vector<event::StateProgress>& states, TextKeeper& texts);
  void append(Column& column, std::int64_t value) const;

  StreamingQuery facts_;
  boost::unordered_flat_set<std::int64_t> batch_ids_;
  bool started_ = false;
};

}  // namespace skewscope
