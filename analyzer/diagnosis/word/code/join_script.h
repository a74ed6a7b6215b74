// A join of the plan as code, for the fixes that rewrite it.
#pragma once

#include "analyzer/diagnosis/word/code/step_input.h"

namespace skewscope {

// What a fix adds to the plan's join.
struct JoinChanges {
  std::optional<JoinType> type;
  bool is_salted = false;  // big's big_salt() must equal other's other_salt()
  Sqls filter;             // on the joined rows
  std::vector<std::string> helpers;
};

// "Big" is the side that the caller is concerned with, whichever of left and right it is.
class JoinScript {
 public:
  // Only the uses' flags count.
  JoinScript(const CodeTarget& target, NodeId join, Side big_side, InputUse big_use = {}, InputUse other_use = {});
  JoinScript(const JoinScript&) = delete;
  JoinScript& operator=(const JoinScript&) = delete;
  ~JoinScript() = default;

  Script& script() { return script_; }
  const JoinStep& step() const { return step_; }
  const StepInput& big() const { return input(big_side_); }
  const StepInput& other() const { return input(opposite(big_side_)); }
  Sqls big_keys(std::string_view alias = {}) const { return keys(big_side_, alias); }
  Sqls other_keys(std::string_view alias = {}) const { return keys(opposite(big_side_), alias); }
  std::string_view equals(std::size_t key) const { return step_.keys(Side::left)[key].null_safe ? "<=>" : "="; }
  bool has_keys_of_one_name() const { return shape_ != Shape::both_sides; }
  bool is_by_names() const { return shape_ == Shape::by_names; }

  std::string big_salt() const { return script_.helper("salt"); }
  std::string other_salt() const { return script_.helper(is_by_names() ? "salt" : "copy"); }

  // The plan's join over other frames, with exactly its columns.
  Frame join(const Frame& big, const Frame& other, const JoinChanges& changes = {});

  std::vector<Snippet> finish(const Frame& result) && { return std::move(script_).finish(result); }

 private:
  // How the keys stand in the result, where both sides give them one name.
  enum class Shape : std::uint8_t {
    both_sides,
    by_names,    // once and first, as after USING
    keys_first,  // the same, but with a cast that USING might not make
    one_side,    // once, where that side has them
  };

  const StepInput& input(Side side) const { return *inputs_.at(static_cast<std::size_t>(side)); }
  Sqls keys(Side side, std::string_view alias) const;
  Shape find_shape() const;
  Sqls tests();
  Sqls merged_keys() const;
  std::optional<Sqls> result_columns() const;

  Script script_;
  NodeId node_;
  JoinStep step_;
  Side big_side_;
  std::array<std::optional<StepInput>, 2> inputs_;
  Shape shape_ = Shape::both_sides;
};

}  // namespace skewscope
