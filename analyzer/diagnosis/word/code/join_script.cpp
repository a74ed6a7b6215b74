#include "analyzer/diagnosis/word/code/join_script.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/diagnosis/plan/data_type.h"
#include "analyzer/diagnosis/plan/lineage.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

constexpr std::array both_sides_of_join = {Side::left, Side::right};

// The column that a key is, cast or not.
Expr plain_column(const PlanIndex& plan, NodeId input, const Expr& key) {
  Expr written = as_written(plan, input, key);
  if (written->is("cast(") || written->is("ansi_cast(")) written = written->operands.front();
  return written->is_column() ? written : nullptr;
}

// Whether Spark would compare the bare column in the same way: it widens integers by itself.
bool needs_no_cast(const Expression& column, const Expression& key) {
  return key.is_column() ||
         (integer_rank(type_of(column)) > 0 && integer_rank(type_of(column)) < integer_rank(type_of(key)));
}

std::string_view alias_of(Side side) { return name_in(side_aliases, side); }

// The side whose key a USING join keeps.
Side kept_side(JoinType type) { return type == JoinType::right ? Side::right : Side::left; }

// The nodes above a join as far as the first that chooses columns, which comes last. None if all its columns go on.
std::vector<NodeId> path_to_projection(const PlanIndex& plan, NodeId join) {
  std::vector<NodeId> path;
  for (NodeId node = plan[join].parent; node != no_node; node = plan[node].parent) {
    const NodeKind kind = plan.kind(node);
    path.push_back(node);
    if (kind == NodeKind::project || kind == NodeKind::aggregate || contains(plan[node].name, "AndProject"))
      return path;
    if (kind != NodeKind::plumbing && kind != NodeKind::filter && kind != NodeKind::limit) break;
  }
  return {};
}

std::size_t count_in(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (; contains(text, part); text = after(text, part)) ++count;
  return count;
}

std::size_t mentions_of(std::string_view text, const Expression& column) {
  std::size_t count = 0;
  for (std::size_t at = find_id(text, column.id); at != std::string::npos; at = find_id(text, column.id, at + 1))
    ++count;
  return count;
}

}  // namespace

JoinScript::JoinScript(const CodeTarget& target, NodeId join, Side big_side, InputUse big_use, InputUse other_use)
    : script_(target), node_(join), step_(read_join(target.plan, join)), big_side_(big_side) {
  for (const Side side : both_sides_of_join) {
    InputUse& use = side == big_side ? big_use : other_use;
    use.role = side == Side::left ? "enter the join on the left" : "enter the join on the right";
    use.keys = step_.keys(side);
    use.drops_null_keys = step_.pairs_keys() && !keeps_unmatched(step_.type, side);
    inputs_.at(static_cast<std::size_t>(side)).emplace(script_, target.plan.input(join, side), use);
  }
  shape_ = find_shape();
}

Sqls JoinScript::keys(Side side, std::string_view alias) const {
  Sqls all;
  for (const Key& key : step_.keys(side).items) {
    // Both sides have one type, so either may tell it.
    const Expr partner =
        as_written(script_.plan(), input(opposite(side)).node(), step_.keys(opposite(side))[all.size()].value);
    all.push_back(
        input(side).sql_or_hole(key.value, fmt::format("{} key", name_in(side_names, side)), alias, type_of(*partner)));
  }
  return all;
}

// The plan does not say whether the job wrote USING, but what the next projection keeps does.
JoinScript::Shape JoinScript::find_shape() const {
  const PlanIndex& plan = script_.plan();
  const std::vector<NodeId> above = path_to_projection(plan, node_);
  if (!step_.pairs_keys() || above.empty()) return Shape::both_sides;
  std::string later;
  for (const NodeId node : above) later.append(plan.list_text(node)).push_back('\n');
  const Outputs outputs =
      plan.kind(above.back()) == NodeKind::project ? read_projection(plan, above.back()) : Outputs();
  const Side kept = kept_side(step_.type);
  bool keys_lead = true;
  bool is_plain = !step_.condition;
  bool is_uncast = true;
  for (std::size_t at = 0; at < step_.keys(kept).size(); ++at) {
    const auto column_on = [&](Side side) {
      return plain_column(plan, input(side).node(), step_.keys(side)[at].value);
    };
    const Expr own = column_on(kept);
    const Expr twin = column_on(opposite(kept));
    if (!own || !twin || lower_case(own->name) != lower_case(twin->name) || !input(kept).sql(own, {}) ||
        !input(opposite(kept)).sql(twin, {}))
      return Shape::both_sides;
    is_plain &= !step_.keys(kept)[at].null_safe;
    is_uncast &=
        needs_no_cast(*own, *step_.keys(kept)[at].value) && needs_no_cast(*twin, *step_.keys(opposite(kept))[at].value);
    if (step_.type == JoinType::full) {
      const std::size_t merged = count_in(later, fmt::format("coalesce({}, {})", step_.keys(kept)[at].value->text,
                                                             step_.keys(Side::right)[at].value->text));
      if (!is_plain || mentions_of(later, *own) != merged || mentions_of(later, *twin) != merged)
        return Shape::both_sides;
      continue;
    }
    if (mentions_of(later, *twin) > 0) return Shape::both_sides;
    const auto place =
        std::ranges::find(outputs.items, own->id, [](const Output& output) { return output.column->id; });
    keys_lead &= place == outputs.items.end() ? outputs.is_whole : std::cmp_equal(place - outputs.items.begin(), at);
  }
  if (is_plain && keys_lead && is_uncast) return Shape::by_names;
  if (is_plain && keys_lead && big().column_names() && other().column_names()) return Shape::keys_first;
  return is_lookup(step_.type) || step_.type == JoinType::full ? Shape::both_sides : Shape::one_side;
}

Sqls JoinScript::tests() {
  const PlanIndex& plan = script_.plan();
  if (!step_.pairs_keys()) return {script_.hole("join condition", after(plan[node_].text, " "))};
  Sqls all = keys(Side::left, alias_of(Side::left));
  const Sqls right = keys(Side::right, alias_of(Side::right));
  for (std::size_t at = 0; at < all.size(); ++at) all[at] += fmt::format(" {} {}", equals(at), right[at]);
  if (!step_.condition) return all;

  const auto column = [&](const Expression& read) -> std::optional<std::string> {
    for (const Side side : both_sides_of_join) {
      if (provides(plan, input(side).node(), read)) return input(side).column_sql(read, alias_of(side));
    }
    // Without an alias Spark finds the side itself, or fails if both have the name.
    const auto sql = big().column_sql(read, {});
    return sql ? sql : other().column_sql(read, {});
  };
  for (const Expr& test : conjuncts_of(step_.condition)) {
    const auto sql = sql_of(*as_written(plan, node_, test), script_.target().dialect, column, "boolean");
    all.push_back(sql ? *sql : "(" + script_.hole("other condition", test->text) + ")");
  }
  return all;
}

Sqls JoinScript::merged_keys() const {
  const Side kept = kept_side(step_.type);
  const Sqls left = keys(Side::left, alias_of(Side::left));
  const Sqls right = keys(Side::right, alias_of(Side::right));
  Sqls merged;
  for (std::size_t at = 0; at < left.size(); ++at) {
    const std::string name =
        sql_name(plain_column(script_.plan(), input(kept).node(), step_.keys(kept)[at].value)->name);
    if (is_by_names()) merged.push_back(name);
    else if (step_.type == JoinType::full)
      merged.push_back(fmt::format("coalesce({}, {}) AS {}", left[at], right[at], name));
    else merged.push_back(fmt::format("{}.{}", alias_of(kept), name));
  }
  return merged;
}

std::optional<Sqls> JoinScript::result_columns() const {
  std::vector<std::string> key_names;
  for (const Key& key : step_.keys(Side::left).items) {
    if (shape_ != Shape::both_sides)
      key_names.emplace_back(plain_column(script_.plan(), input(Side::left).node(), key.value)->name);
  }
  const bool keys_lead = is_by_names() || shape_ == Shape::keys_first;
  Sqls columns = keys_lead ? merged_keys() : Sqls();
  for (const Side side : both_sides_of_join) {
    if (side == Side::right && is_lookup(step_.type)) break;
    const auto names = input(side).column_names();
    if (!names) return std::nullopt;
    const bool loses_keys = keys_lead || side != kept_side(step_.type);
    for (const std::string& name : *names) {
      if (!loses_keys || std::ranges::count(key_names, lower_case(name), lower_case) == 0)
        columns.push_back(fmt::format("{}.{}", alias_of(side), sql_name(name)));
    }
  }
  return columns;
}

Frame JoinScript::join(const Frame& big, const Frame& other, const JoinChanges& changes) {
  JoinOn on{.type = changes.type.value_or(step_.type)};
  Dropped dropped{.helpers = changes.helpers};
  const Side lost = is_by_names() ? Side::left : opposite(kept_side(step_.type));
  for (const Key& key : shape_ == Shape::both_sides ? std::vector<Key>() : step_.keys(lost).items) {
    const std::string_view name = plain_column(script_.plan(), input(lost).node(), key.value)->name;
    if (is_by_names()) on.columns.emplace_back(name);
    else dropped.qualified.push_back(fmt::format("{}.{}", alias_of(lost), sql_name(name)));
  }
  if (!is_by_names()) on.tests = tests();
  if (changes.is_salted) {
    dropped.helpers.push_back(big_salt());
    if (is_by_names()) on.columns.push_back(big_salt());
    else on.tests.push_back(big_salt() + " = " + other_salt());
    if (!is_by_names() && !is_lookup(on.type)) dropped.helpers.push_back(other_salt());
  }
  const Frame joined = big_side_ == Side::left ? big.join(other, on) : other.join(big, on);
  if (shape_ == Shape::keys_first) return joined.where(changes.filter).select(*result_columns());
  return script_.without(joined.where(changes.filter), dropped, result_columns());
}

}  // namespace skewscope
