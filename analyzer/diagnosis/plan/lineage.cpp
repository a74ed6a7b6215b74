#include "analyzer/diagnosis/plan/lineage.h"

#include <re2/re2.h>

#include <algorithm>

#include "analyzer/diagnosis/plan/data_type.h"
#include "analyzer/diagnosis/plan/tables.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// By its name too, since a literal can look like a reference. The name may be in the case in which the job wrote it.
bool mentions_column(std::string_view text, const Expression& column) {
  const std::size_t hash = find_id(text, column.id);
  if (hash == std::string::npos || hash < column.name.size()) return false;
  const std::string_view name = text.substr(hash - column.name.size(), column.name.size());
  return name == column.name || lower_case(name) == lower_case(column.name);
}

bool has_temporary_name(std::string_view name) {
  static const RE2 pattern(
      R"((?s)_we?\d+|_extract_.*|_gen_alias_.*|_groupingexpression|_aggregateexpression|_nondeterministic|)"
      R"(_common_expr_\d+|_pre_\d+|_groupingPythonUDF\d*|pythonUDF\d+)");
  return (name.starts_with('_') || name.starts_with("pythonUDF")) &&
         RE2::FullMatch(re2::StringPiece(name.data(), name.size()), pattern);
}

struct Definition {
  NodeId node = no_node;
  Expr expression;  // over the node's input; null when the node reads the column

  explicit operator bool() const { return node != no_node; }
};

// A reused exchange has ids of its own, in the order of the original's.
Expr original_of_reused(const PlanIndex& plan, NodeId reused, const Expression& column) {
  const std::vector<Reference> own = first_list_in(plan.list_text(reused)).references;
  const Outputs originals = outputs_of(plan, plan.input(reused));
  const auto position = static_cast<std::size_t>(std::ranges::find(own, column.id, &Reference::id) - own.begin());
  if (position >= std::min(own.size(), originals.items.size())) return nullptr;
  return originals.items[position].column->name == column.name ? originals.items[position].column : nullptr;
}

Expr defined_by(const PlanIndex& plan, NodeId node, const Expression& column) {
  const std::string_view text = plan.list_text(node);
  const NodeKind kind = plan.kind(node);
  if (kind == NodeKind::reused_exchange) return original_of_reused(plan, node, column);
  // "BatchEvalPython [clean(url#13)#45], [pythonUDF0#96]"
  if (kind == NodeKind::row_function && column.name.starts_with("pythonUDF"))
    return unknown_expression(after(text.substr(0, text.rfind("], [")), "["), plan.names());
  if (!contains(text, " AS ")) return nullptr;
  if (kind == NodeKind::window) {
    for (const WindowCall& call : read_window(plan, node).calls) {
      if (call.column->id == column.id) return call.function;
    }
  }
  if (kind != NodeKind::project) return nullptr;
  for (const Output& output : read_projection(plan, node).items) {
    if (output.is_alias && output.column->id == column.id) return parse_expression(output.definition, plan.names());
  }
  return nullptr;
}

// Ids under a subquery or a reused exchange belong to another scope.
template <class Visit>
void visit_mentions(const PlanIndex& plan, NodeId top, const Expression& column, const Visit& goes_on) {
  for (NodeId node = top; node != no_node && plan.is_under(node, top); ++node) {
    const NodeKind kind = plan.kind(node);
    const bool is_candidate = kind != NodeKind::subquery && kind != NodeKind::plumbing;
    if (is_candidate && mentions_column(plan.list_text(node), column) && !goes_on(node)) return;
    if (kind == NodeKind::subquery || kind == NodeKind::reused_exchange) node = plan.end_of(node) - 1;
  }
}

Definition definition_of(const PlanIndex& plan, NodeId below, const Expression& column) {
  Definition found;
  visit_mentions(plan, below, column, [&](NodeId node) {
    if (plan.kind(node) == NodeKind::scan) {
      found = {node};
      // A cached table has the plan that filled it under it.
      return plan.input(node) != no_node;
    }
    Expr expression = defined_by(plan, node, column);
    if (expression) found = {node, std::move(expression)};
    return !found.expression;
  });
  return found;
}

class Tracer {
 public:
  explicit Tracer(const PlanIndex& plan) : plan_(plan) {}

  Expr to_scans(NodeId below, const Expr& expression) {
    return with_columns(expression, [&](const Expr& column) -> Expr {
      const Definition definition = definition_of(plan_, below, *column);
      if (definition.expression)
        return keeping_type(to_scans(plan_.input(definition.node), definition.expression), column);
      Expression read = *column;
      read.scan = definition.node;
      if (definition && read.type.empty()) read.type = field_type(schema_of(plan_[definition.node]), read.name);
      return std::make_shared<const Expression>(std::move(read));
    });
  }

  Expr to_users_columns(NodeId below, const Expr& expression) {
    return with_columns(expression, [&](const Expr& column) -> Expr {
      const Definition definition =
          has_temporary_name(column->name) ? definition_of(plan_, below, *column) : Definition();
      if (!has_temporary_name(column->name) || (definition && !definition.expression)) return column;
      if (!definition) return std::make_shared<const Expression>(Expression{.text = column->text});
      // A window's result is the step's own work, and no expression over its input.
      if (plan_.kind(definition.node) == NodeKind::window) return column;
      if (plan_.kind(definition.node) != NodeKind::project)
        return to_users_columns(plan_.input(definition.node), definition.expression);
      const Outputs siblings = read_projection(plan_, definition.node);
      return to_users_columns(plan_.input(definition.node), with_aliases(definition.expression, siblings));
    });
  }

  Expr with_types(NodeId below, const Expr& expression) {
    return with_columns(expression, [&](const Expr& column) {
      Expression typed = *column;
      if (typed.type.empty()) typed.type = type_of(*to_scans(below, column));
      return std::make_shared<const Expression>(std::move(typed));
    });
  }

 private:
  template <class Replace>
  Expr with_columns(const Expr& expression, const Replace& replace) {
    // Each alias may use the one before it twice, so a short plan can stand for a vast expression.
    if (--nodes_left_ < 0) return std::make_shared<const Expression>(Expression{.text = expression->text});
    if (expression->is_column()) return replace(expression);
    if (expression->operands.empty()) return expression;
    Expression copy = *expression;
    for (Expr& operand : copy.operands) operand = with_columns(operand, replace);
    return std::make_shared<const Expression>(std::move(copy));
  }

  // A literal has no type of its own, but the column that it defines may be marked as a bigint.
  static Expr keeping_type(Expr definition, const Expr& column) {
    if (definition->kind != Expression::Kind::literal || column->type.empty()) return definition;
    Expression typed = *definition;
    typed.type = column->type;
    return std::make_shared<const Expression>(std::move(typed));
  }

  // Spark merges the user's projection into its own, so that a temporary repeats what the user's aliases say.
  static Expr with_aliases(const Expr& expression, const Outputs& siblings) {
    if (expression->kind == Expression::Kind::literal) return expression;
    const auto passes_it_on = [&](const Output& output) {
      return !output.is_alias && output.column->text == expression->text;
    };
    for (const Output& output : siblings.items) {
      if (output.definition == expression->text && !has_temporary_name(output.column->name) &&
          std::ranges::none_of(siblings.items, passes_it_on))
        return output.column;
    }
    Expression copy = *expression;
    for (Expr& operand : copy.operands) operand = with_aliases(operand, siblings);
    return std::make_shared<const Expression>(std::move(copy));
  }

  const PlanIndex& plan_;
  int nodes_left_ = 1000;
};

Outputs listed_outputs(std::string_view text) {
  const ReferenceList list = first_list_in(text);
  Outputs outputs{.is_whole = list.is_whole};
  for (const Reference& reference : list.references) outputs.items.push_back({column_expression(text, reference)});
  return outputs;
}

void append_outputs(Outputs& outputs, const Outputs& more) {
  outputs.items.insert(outputs.items.end(), more.items.begin(), more.items.end());
  outputs.is_whole &= more.is_whole;
}

bool passes_columns_on(NodeKind kind) {
  using enum NodeKind;
  constexpr std::array kinds = {plumbing,  filter,   sort,  exchange, shuffle_reader, shuffle_source,
                                broadcast, coalesce, limit, sample,   union_all,      group_limit};
  return std::ranges::count(kinds, kind) > 0;
}

Outputs outputs_within(const PlanIndex& plan, NodeId node, int depth_left) {
  while (node != no_node && passes_columns_on(plan.kind(node)) && !contains(plan[node].name, "AndProject"))
    node = plan.input(node);
  if (node == no_node || depth_left == 0) return {};
  const NodeKind kind = plan.kind(node);
  if (kind == NodeKind::project) return read_projection(plan, node);
  if (kind == NodeKind::scan || kind == NodeKind::reused_exchange) return listed_outputs(plan.list_text(node));
  Outputs outputs;
  if (kind == NodeKind::aggregate) {
    for (const Expr& key : read_grouping(plan, node).keys.values()) {
      if (key->is_column()) outputs.items.push_back({key});
    }
  } else if (kind == NodeKind::window) {
    outputs = outputs_within(plan, plan.input(node), depth_left - 1);
    const WindowStep window = read_window(plan, node);
    for (const WindowCall& call : window.calls) outputs.items.push_back({call.column});
    outputs.is_whole &= window.is_whole;
  } else if (is_join(kind)) {
    outputs = outputs_within(plan, plan.input(node), depth_left - 1);
    const JoinType type = join_type_of(plan, node);
    if (!is_lookup(type)) append_outputs(outputs, outputs_within(plan, plan.input(node, Side::right), depth_left - 1));
    outputs.is_whole &= type != JoinType::existence && type != JoinType::unknown;
  }
  return outputs;
}

// Which row comes first is chance, unless the order has no ties, and a plan cannot show that.
bool depends_on_row_order(std::string_view text) {
  static const RE2 pattern(
      R"((?:\b|_)(?:first|last|any_value|collect_list|collect_set|array_agg|listagg|max_by|min_by|mode|row_number|lag|)"
      R"(lead|ntile|nth_value|percentile_approx|approx_percentile)\(|\bUDF|RowFrame, (?:-?\d|current))");
  return RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), pattern);
}

bool is_repeatable_step(const PlanIndex& plan, NodeId node) {
  using enum NodeKind;
  const NodeKind kind = plan.kind(node);
  const std::string_view text = plan.list_text(node);
  if (kind == scan && plan.input(node) == no_node) {
    const Table table = parse_scan(plan[node]);
    const bool is_constant = contains(plan[node].name, "Range") || contains(plan[node].name, "Local");
    return is_constant || (!table.format.empty() && table.format != "jdbc" && table.format != "kafka");
  }
  constexpr std::array opaque = {other, limit, sample, row_function, grouped_function, stateful};
  if (std::ranges::count(opaque, kind) > 0) return false;
  if (kind == window) {
    const auto counts_rows_so_far = [](const WindowCall& call) {
      return call.frame == WindowCall::Frame::running_rows && !call.function->is("rank(") &&
             !call.function->is("dense_");
    };
    if (std::ranges::any_of(read_window(plan, node).calls, counts_rows_so_far)) return false;
  }
  return kind == group_limit || (!calls_volatile_function(text) && !depends_on_row_order(text));
}

}  // namespace

Expr as_written(const PlanIndex& plan, NodeId below, const Expr& expression) {
  return Tracer(plan).with_types(below, Tracer(plan).to_users_columns(below, expression));
}

Expr as_read(const PlanIndex& plan, NodeId below, const Expr& expression) {
  return Tracer(plan).to_scans(below, expression);
}

bool is_temporary(const PlanIndex& plan, NodeId below, const Expression& column) {
  if (!has_temporary_name(column.name)) return false;
  const Definition definition = definition_of(plan, below, column);
  return !definition || definition.expression;
}

bool provides(const PlanIndex& plan, NodeId node, const Expression& column) {
  bool found = false;
  visit_mentions(plan, node, column, [&](NodeId) { return !(found = true); });
  return found;
}

Outputs outputs_of(const PlanIndex& plan, NodeId node) {
  constexpr int max_stacked_steps = 50;
  return outputs_within(plan, node, max_stacked_steps);
}

std::vector<std::string> key_paths(const PlanIndex& plan, NodeId below, const Keys& keys) {
  Exprs values = keys.values();
  Tracer tracer(plan);
  for (Expr& value : values) value = tracer.to_users_columns(below, value);
  return paths_in(values);
}

std::vector<std::string> key_paths(const PlanIndex& plan, NodeId node) {
  if (!is_join(plan.kind(node))) return key_paths(plan, plan.input(node), keys_of(plan, node));
  auto [keys, right_keys] = read_join(plan, node).side_keys;
  keys.items.insert(keys.items.end(), right_keys.items.begin(), right_keys.items.end());
  return key_paths(plan, node, keys);
}

std::string table_of(const PlanIndex& plan, NodeId below, const Keys& keys) {
  NodeId scan = no_node;
  // Of keys from several tables, the one with more rows says more.
  for (const Key& key : keys.items) {
    for (const Expr& column : columns_in(as_read(plan, below, key.value))) {
      const NodeId found = plan.main_scan(column->scan);
      if (found != no_node && (scan == no_node || plan.main_scan_rows(found) > plan.main_scan_rows(scan))) scan = found;
    }
  }
  // A union's ids are those of its first branch, which need not be its largest.
  for (NodeId above = scan; above != no_node && plan.is_under(above, below); above = plan[above].parent) {
    if (plan.kind(above) == NodeKind::union_all) scan = plan.main_scan(above);
  }
  if (scan == no_node) scan = plan.main_scan(below);
  return scan == no_node ? "its input" : parse_scan(plan[scan]).name;
}

bool may_be_null(const PlanIndex& plan, NodeId below, const Expr& key) {
  const Expr read = as_read(plan, below, key);
  NodeId node = below;
  // An outer join above a filter makes new NULLs.
  for (; node != no_node && plan.input(node, Side::right) == no_node; node = plan.input(node)) {
    if (plan.kind(node) != NodeKind::filter) continue;
    for (const Expr& test : conjuncts_of(read_filter(plan, node))) {
      if (test->is("isnotnull(") && (test->operands[0]->text == key->text || test->operands[0]->text == read->text))
        return false;
    }
  }
  Expr value = node == no_node ? read : key;
  while (value->is("lower(") || value->is("upper(") || value->is("trim(")) value = value->operands.front();
  return !value->is("coalesce(") || value->operands.back()->kind != Expression::Kind::literal;
}

bool is_repeatable(const PlanIndex& plan, NodeId node) {
  bool is_cut = false;
  for (NodeId at = node; at < plan.end_of(node); ++at) {
    if (!is_repeatable_step(plan, at)) return false;
    is_cut |= plan.kind(at) != NodeKind::scan && contains(plan.list_text(at), " more field");
  }
  // The query's long description has the whole lists, though not in a form that says whose they are.
  return !is_cut || !calls_volatile_function(plan.query().plan_text);
}

bool calls_volatile_function(std::string_view text) {
  static const RE2 pattern(
      R"(\b(?:randn?|random|randstr|uniform|uuid|shuffle|monotonically_increasing_id|spark_partition_id|)"
      R"(input_file_\w+|reflect|java_method)\()");
  return RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), pattern);
}

}  // namespace skewscope
