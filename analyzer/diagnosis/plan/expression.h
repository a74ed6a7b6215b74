// Catalyst's expressions as a tree. Plan text is lossy, so a node can also say that it was not understood.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/diagnosis/plan/forms.h"
#include "analyzer/diagnosis/plan/references.h"
#include "analyzer/model/query.h"

namespace skewscope {

struct Expression;
using Expr = std::shared_ptr<const Expression>;
using Exprs = std::vector<Expr>;

// Its texts point into the plan.
struct Expression {
  enum class Kind : std::uint8_t {
    column,
    literal,  // without quotes or a type: its place gives it one
    field,    // of its one operand
    call,
    // These three have the columns that they mention for operands.
    unknown,    // no form fits
    ambiguous,  // several do
    truncated,  // "... 3 more fields"
  };

  Kind kind = Kind::unknown;
  std::string_view text;  // as printed
  std::string_view name;  // of a column or field
  Exprs operands;

  const Form* form = nullptr;  // of a call
  std::vector<Slot> slots;     // one for each of a call's operands

  // Of a column. The parser knows only a bigint's type; lineage.h fills in the rest.
  ColumnId id = 0;
  std::string_view type;
  NodeId scan = no_node;

  bool is_column() const { return kind == Kind::column; }
  // Whether it is a call whose form starts so, such as "isnull(".
  bool is(std::string_view printed) const { return form != nullptr && form->printed.starts_with(printed); }
};

Expr column_expression(std::string_view text, const Reference& reference);
Expr unknown_expression(std::string_view text, const ColumnNames& names);

// Whether no node of it is unknown, ambiguous or truncated.
bool is_understood(const Expression& expression);

// Empty when the plan does not tell, and a bare "decimal" when it does not tell the precision.
std::string_view type_of(const Expression& expression);
// The type that a call's alike slots share.
std::string_view alike_type_of(const Expression& call);

// In order, with repeats.
Exprs columns_in(const Expr& expression);
// The columns and struct fields that it reads, as "ctx.device.id", in order and without repeats.
std::vector<std::string> paths_in(const Exprs& expressions);
// The parts that AND joins.
Exprs conjuncts_of(const Expr& condition);

}  // namespace skewscope
