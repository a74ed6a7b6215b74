// Joins that Spark ran in a costly way: by a needless shuffle, a huge broadcast or a nested loop.
#pragma once

#include "analyzer/diagnosis/explain/broadcast_fit.h"
#include "analyzer/diagnosis/explain/inquiry.h"

namespace skewscope {

struct MissedBroadcast {
  NodeId join = no_node;
  Side small_side = Side::right;
  BroadcastFit fit;
  double big_bytes = 0;
  double lost_ms = 0;
};

struct LargeBroadcast {
  double bytes = 0;
  double heap_bytes = 0;
};

struct LoopJoin {
  NodeId node = no_node;
  double left_rows = 0;
  double right_rows = 0;

  double pairs() const { return left_rows * right_rows; }
};

std::vector<Found<MissedBroadcast>> explain_missed_broadcasts(const Inquiry& inquiry);
std::vector<Found<LargeBroadcast>> explain_large_broadcasts(const Inquiry& inquiry);
std::vector<Found<LoopJoin>> explain_loop_joins(const Inquiry& inquiry);

}  // namespace skewscope
