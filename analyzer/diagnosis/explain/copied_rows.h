// A MERGE, UPDATE or DELETE that rewrites whole files to change a few of their rows.
#pragma once

#include "analyzer/diagnosis/explain/inquiry.h"
#include "analyzer/diagnosis/plan/tables.h"

namespace skewscope {

struct CopiedRows {
  enum class Command : std::uint8_t { merge, update, remove, unknown };

  Command command = Command::unknown;
  Table table;
  double copied = 0;
  double changed = 0;  // updated or deleted
  double inserted = 0;
  bool is_counted = true;  // by the command; otherwise the changed rows are those that its search for files matched
};

std::vector<Found<CopiedRows>> explain_copied_rows(const Inquiry& inquiry);

}  // namespace skewscope
