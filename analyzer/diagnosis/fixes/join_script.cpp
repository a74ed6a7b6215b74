#include "analyzer/diagnosis/fixes/join_script.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/text.h"

namespace skewscope {

JoinScript::JoinScript(const PlanIndex& plan, NodeId join, Side big_side)
    : text_(parse_join(plan[join])), big_side_(big_side) {
  for (const Side side : {Side::left, Side::right}) {
    const std::string_view name = name_in(side_names, side);
    (side == big_side ? big_ : other_) =
        input_frame(script_, plan, plan.input(join, side), fmt::format("enter the join on the {}", name));
    (side == big_side ? big_keys_ : other_keys_) = key_columns_in(script_, text_.keys(side), fmt::format("{} ", name));
  }
  // The plan prints literals without quotes, so a condition cannot be copied from it.
  if (!text_.condition.empty()) script_.comment("Write <other condition> as your join has it: " + text_.condition);
  by_names_ = big_keys_ == other_keys_ && text_.condition.empty() &&
              std::ranges::none_of(text_.keys(big_side), &Key::null_safe);
}

Frame JoinScript::join(const Frame& big, const Frame& other, JoinType type, bool salted) const {
  const bool big_is_left = big_side_ == Side::left;
  JoinOn on{.type = type};
  if (by_names_) {
    on.columns = big_keys_;
    if (salted) on.columns.push_back(big_salt());
  } else {
    Expressions tests;
    for (std::size_t at = 0; at < std::min(big_keys_.size(), other_keys_.size()); ++at) {
      tests.push_back(fmt::format("l.{} {} r.{}", sql_name((big_is_left ? big_keys_ : other_keys_)[at]),
                                  text_.keys(big_side_)[at].null_safe ? "<=>" : "=",
                                  sql_name((big_is_left ? other_keys_ : big_keys_)[at])));
    }
    if (salted) tests.push_back(big_salt() + " = " + other_salt());
    if (!text_.condition.empty()) tests.emplace_back("<other condition>");
    on.condition = fmt::format("{}", fmt::join(tests, " AND "));
  }
  return big_is_left ? big.join(other, on) : other.join(big, on);
}

JoinType JoinScript::type_without_other() const {
  if (!keeps_unmatched(text_.type, opposite(big_side_))) return text_.type;
  if (text_.type != JoinType::full) return JoinType::inner;
  return big_side_ == Side::left ? JoinType::left : JoinType::right;
}

std::vector<Snippet> broadcast_snippets(const PlanIndex& plan, NodeId join, Side broadcast_side) {
  // EXISTS and IN under an OR have no DataFrame form: the threshold setting serves there.
  if (parse_join(plan[join]).type == JoinType::existence) return {};
  JoinScript code(plan, join, opposite(broadcast_side));
  const Frame result = code.join(code.big(), code.other().broadcast());
  return std::move(code).finish(result);
}

}  // namespace skewscope
