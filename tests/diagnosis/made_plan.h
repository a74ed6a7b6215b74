// Plans written as text, one node a line, indented as Spark's own explain() has them.
#pragma once

#include <memory>
#include <string>

#include "analyzer/diagnosis/word/code/rewrites.h"

namespace skewscope::test {

class MadePlan {
 public:
  explicit MadePlan(Plan plan);
  // A scan is written "Scan orders [id#1L,name#2] id:bigint,name:string", with any partition filters after " WHERE ".
  explicit MadePlan(std::string_view lines);

  const PlanIndex& operator*() const { return *index_; }
  const PlanIndex* operator->() const { return index_.get(); }
  // The first node of a kind, from the top.
  NodeId first(NodeKind kind) const;
  CodeTarget target(bool has_except = true) const { return {*index_, {.has_except = has_except}}; }

 private:
  std::unique_ptr<Query> query_;
  std::unique_ptr<PlanIndex> index_;
};

// Without its comments; empty when there is none in that language.
std::string code_in(const Snippets& snippets, std::string_view language = "sql");

}  // namespace skewscope::test
