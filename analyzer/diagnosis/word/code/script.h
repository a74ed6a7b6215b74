// A fix's code as a list of named steps, printed as PySpark, SQL and Scala.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/diagnosis/finding.h"
#include "analyzer/diagnosis/word/code/frame.h"
#include "analyzer/diagnosis/word/code/sql_text.h"

namespace skewscope {

// The query that code is written for.
struct CodeTarget {
  const PlanIndex& plan;
  SqlDialect dialect;
  bool is_streaming = false;
};

class Script {
 public:
  explicit Script(const CodeTarget& target);

  const CodeTarget& target() const { return target_; }
  const PlanIndex& plan() const { return target_.plan; }

  void comment(std::string_view text);
  // A name for one of the code's own columns, which no column of the plan has.
  std::string helper(std::string_view name) const { return helper_prefix_ + std::string(name); }
  // "<left key>", with a comment that shows what the plan prints there.
  std::string hole(std::string_view what, std::string_view printed);
  // "orders_df"
  std::string variable_for(std::string_view table);

  Frame step(const std::string& name, const Frame& frame);
  // `kept` is every other column; nothing when the plan does not list them all.
  Frame without(const Frame& frame, const Dropped& dropped, const std::optional<Sqls>& kept);

  std::vector<Snippet> finish(const Frame& result, bool show = false) &&;

 private:
  CodeTarget target_;
  std::string helper_prefix_ = "_skew_";
  std::vector<std::string> comments_;
  std::vector<std::pair<std::string, Frame>> steps_;
  std::vector<std::string> variables_;
  std::map<std::string, std::vector<std::string>, std::less<>> holes_;  // what is printed, by what it is
  bool lists_columns_ = false;
};

}  // namespace skewscope
