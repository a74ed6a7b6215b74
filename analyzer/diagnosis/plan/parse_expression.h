// Reads expressions from plan text. Literals have no quotes there, so every reading is tried, and one counts only if
// it is the only one.
#pragma once

#include "analyzer/diagnosis/plan/expression.h"

namespace skewscope {

Expr parse_expression(std::string_view text, const ColumnNames& names);

struct ExpressionList {
  Exprs items;
  // False when the list was cut short, or its items cannot be told apart. They then still give its columns.
  bool is_whole = true;
};

// "a#1, lower(b#2)". No item may be a bare literal.
ExpressionList parse_expression_list(std::string_view text, const ColumnNames& names);

}  // namespace skewscope
