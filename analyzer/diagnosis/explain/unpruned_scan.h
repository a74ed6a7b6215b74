// A scan that reads a whole table for a filter that then drops nearly every row.
#pragma once

#include "analyzer/diagnosis/explain/inquiry.h"
#include "analyzer/diagnosis/plan/expression.h"
#include "analyzer/diagnosis/plan/tables.h"

namespace skewscope {

struct UnprunedScan {
  NodeId scan = no_node;
  NodeId filter = no_node;
  Table table;
  double rows_read = 0;
  double rows_kept = 0;
  double bytes = 0;
  std::vector<std::string> partition_columns;  // those that the plan shows
  Exprs plain_tests;             // of a bare column against constants, which a file's statistics can answer
  Exprs wrapped_tests;           // the same of a function of the column, which they cannot
  bool has_other_tests = false;  // that no layout answers, and which may be what drops the rows
};

std::vector<Found<UnprunedScan>> explain_unpruned_scans(const Inquiry& inquiry);

}  // namespace skewscope
