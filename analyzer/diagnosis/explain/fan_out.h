// A join whose keys repeat on both sides, so that it gives far more rows than it takes.
#pragma once

#include "analyzer/diagnosis/explain/inquiry.h"
#include "analyzer/diagnosis/plan/steps.h"

namespace skewscope {

constexpr std::string_view fan_out_rule = "join-fan-out";

// What becomes of the multiplied rows.
struct RowsFate {
  enum class Kind : std::uint8_t {
    kept,
    dropped,       // by a filter or another join
    deduplicated,  // by a distinct
    aggregated,
    ranked,  // by a window, of whose rows a few are kept
  };

  Kind kind = Kind::kept;
  NodeId node = no_node;  // the step that does so
  double rows_in = 0;     // of one that drops them
  double rows_out = 0;
  std::optional<Side> only_side;  // when that step needs the columns of just one side of the join
};

struct FanOut {
  NodeId join = no_node;
  std::array<double, 2> side_rows{};
  double rows_out = 0;
  double stage_share = 0;    // of the stage's time, that went to the added rows
  bool lacks_tasks = false;  // the stage had too few to fill its slots
  RowsFate fate;

  double rows_in() const { return side_rows[0] + side_rows[1]; }
  double rows_of(Side side) const { return side_rows.at(static_cast<std::size_t>(side)); }
};

std::vector<Found<FanOut>> explain_fan_outs(const Inquiry& inquiry);

// Whether most of the stage's time went to a join's added rows, and join-fan-out says so. Any rule may ask.
bool is_fan_out_time(const Inquiry& inquiry, const RunStage& stage);

}  // namespace skewscope
