#include "analyzer/diagnosis/plan/expression.h"

#include <algorithm>

#include "analyzer/diagnosis/plan/data_type.h"

namespace skewscope {
namespace {

using ExpressionKind = Expression::Kind;

bool is_alike(Slot slot) {
  return slot == Slot::alike || slot == Slot::alike_number || slot == Slot::alike_computed || slot == Slot::compared;
}

std::string_view result_type(const Expression& call) {
  const std::string_view rule = call.form->result;
  if (rule == result::named) return call.operands.back()->text;
  if (rule == result::element) return element_type(type_of(*call.operands.front()));
  if (rule != result::alike && rule != result::arithmetic && rule != result::widened && rule != result::whole)
    return rule;
  const std::string_view type = alike_type_of(call);
  if (rule == result::alike || type.empty()) return type;
  if (is_decimal(type)) return "decimal";
  if (rule == result::widened) return integer_rank(type) > 0 ? "bigint" : "double";
  return rule == result::whole ? "bigint" : type;
}

// Empty unless it is a column or a field of one.
std::string path_of(const Expression& expression) {
  if (expression.is_column()) return std::string(expression.name);
  if (expression.kind != ExpressionKind::field) return {};
  const std::string owner = path_of(*expression.operands.front());
  return owner.empty() ? owner : owner + "." + std::string(expression.name);
}

void add_paths(const Expression& expression, std::vector<std::string>& paths) {
  // Plans cut their lists at 25 entries, so more than this is no real key.
  constexpr std::size_t max_paths = 200;
  std::string path = path_of(expression);
  if (path.empty()) {
    for (const Expr& operand : expression.operands) add_paths(*operand, paths);
  } else if (paths.size() < max_paths && !path.starts_with("lambda ") && std::ranges::count(paths, path) == 0) {
    paths.push_back(std::move(path));
  }
}

template <class Test>
void add_leaves(const Expr& expression, const Test& is_leaf, Exprs& leaves) {
  if (is_leaf(*expression)) return leaves.push_back(expression);
  for (const Expr& operand : expression->operands) add_leaves(operand, is_leaf, leaves);
}

}  // namespace

Expr column_expression(std::string_view text, const Reference& reference) {
  return std::make_shared<const Expression>(Expression{
      .kind = ExpressionKind::column,
      .text = text.substr(reference.start, reference.end - reference.start),
      .name = reference.name,
      .id = reference.id,
      .type = reference.is_long ? "bigint" : "",
  });
}

Expr unknown_expression(std::string_view text, const ColumnNames& names) {
  Expression unknown{.text = text};
  for (const Reference& reference : names.references_in(text))
    unknown.operands.push_back(column_expression(text, reference));
  return std::make_shared<const Expression>(std::move(unknown));
}

bool is_understood(const Expression& expression) {
  return expression.kind < ExpressionKind::unknown &&
         std::ranges::all_of(expression.operands, [](const Expr& operand) { return is_understood(*operand); });
}

std::string_view type_of(const Expression& expression) {
  switch (expression.kind) {
    case ExpressionKind::column:
      return expression.type;
    case ExpressionKind::literal:
      return expression.type.empty() && can_only_be_text(expression.text) ? "string" : expression.type;
    case ExpressionKind::field:
      return field_type(type_of(*expression.operands.front()), expression.name);
    case ExpressionKind::call:
      return result_type(expression);
    default:
      return {};
  }
}

std::string_view alike_type_of(const Expression& call) {
  std::string_view of_literals;
  for (std::size_t at = 0; at < call.operands.size(); ++at) {
    const std::string_view type = is_alike(call.slots[at]) ? type_of(*call.operands[at]) : "";
    if (type.empty()) continue;
    if (call.operands[at]->kind != ExpressionKind::literal) return type;
    of_literals = type;
  }
  return of_literals;
}

Exprs columns_in(const Expr& expression) {
  Exprs columns;
  add_leaves(expression, [](const Expression& part) { return part.is_column(); }, columns);
  return columns;
}

std::vector<std::string> paths_in(const Exprs& expressions) {
  std::vector<std::string> paths;
  for (const Expr& expression : expressions) add_paths(*expression, paths);
  return paths;
}

Exprs conjuncts_of(const Expr& condition) {
  Exprs parts;
  add_leaves(condition, [](const Expression& part) { return !part.is("({b} AND") && !part.is("({b} &&"); }, parts);
  return parts;
}

}  // namespace skewscope
