// Many small actions, one after another.
#pragma once

#include "analyzer/diagnosis/explain/inquiry.h"
#include "analyzer/diagnosis/measure/actions.h"

namespace skewscope {

constexpr std::string_view many_actions_rule = "many-actions";

struct ActionLoop {
  // What most of its actions do.
  enum class Kind : std::uint8_t {
    one_table,    // compute results from the same table
    many_tables,  // or from different ones
    writes,
    opens,     // list files or read their schemas
    commands,  // run no task
    rdds,
  };

  Kind kind = Kind::many_tables;
  std::string table;  // of one_table
  double actions = 0;
  double median_ms = 0;
  std::vector<std::pair<double, double>> spans;  // in order and apart, with the pauses between its actions
  double driver_ms = 0;
  double idle_ms = 0;  // of slots beside its few tasks, and the overhead of those
  double repeated_ms = 0;

  bool covers(double time_ms) const;
};

// The run's loops together, as one diagnosis or none.
std::vector<Found<ActionLoop>> explain_many_actions(const Inquiry& inquiry);

// The same for other rules, which leave its time alone. It covers nothing where none is told.
ActionLoop told_loop(const Inquiry& inquiry);

}  // namespace skewscope
