// A join of the plan as code, for the fixes that rewrite it.
#pragma once

#include "analyzer/diagnosis/fixes/inputs.h"

namespace skewscope {

// "Big" is the side that the caller is concerned with, whichever of left and right it is.
class JoinScript {
 public:
  JoinScript(const PlanIndex& plan, NodeId join, Side big_side);

  Script& script() { return script_; }
  const Frame& big() const { return big_; }
  const Frame& other() const { return other_; }
  const std::vector<std::string>& big_keys() const { return big_keys_; }
  const std::vector<std::string>& other_keys() const { return other_keys_; }

  // The plan's join over other frames. With `salted`, big's column big_salt must equal other's other_salt.
  Frame join(const Frame& big, const Frame& other, JoinType type, bool salted = false) const;
  Frame join(const Frame& big, const Frame& other) const { return join(big, other, text_.type); }
  // Both are "salt" where the join is by column names.
  std::string big_salt() const { return by_names_ ? "salt" : "row_salt"; }
  std::string other_salt() const { return by_names_ ? "salt" : "copy_salt"; }

  // The join that keeps big's unmatched rows as the plan's does, and none of other's.
  JoinType type_without_other() const;

  std::vector<Snippet> finish(const Frame& result) && { return std::move(script_).finish(result); }

 private:
  JoinText text_;
  Side big_side_;
  Script script_;
  Frame big_;
  Frame other_;
  std::vector<std::string> big_keys_;
  std::vector<std::string> other_keys_;
  bool by_names_ = false;
};

// The join as it is, with one side broadcast.
std::vector<Snippet> broadcast_snippets(const PlanIndex& plan, NodeId join, Side broadcast_side);

}  // namespace skewscope
