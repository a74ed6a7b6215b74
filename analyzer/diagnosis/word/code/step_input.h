// The rows that enter a step, as code. They are read from their table where every filter and column on the way is
// understood. Otherwise the script names a DataFrame for the user to supply.
#pragma once

#include "analyzer/diagnosis/word/code/script.h"

namespace skewscope {

struct InputUse {
  std::string_view role;  // ends "the rows that ..."
  Keys keys;
  bool drops_null_keys = false;  // so that Spark's own filters for them need no repeating
  bool is_read_twice = false;
  bool is_salted = false;
};

class StepInput {
 public:
  StepInput(Script& script, NodeId node, const InputUse& use);

  const Frame& rows() const { return rows_; }
  NodeId node() const { return node_; }

  // Of an expression over the node's output. `alias` is the frame's in a join, or empty.
  std::optional<std::string> sql(const Expr& expression, std::string_view alias, std::string_view type = {}) const;
  // With a hole, named by `what`, in place of one that is not certain.
  std::string sql_or_hole(const Expr& expression, std::string_view what, std::string_view alias = {},
                          std::string_view type = {}) const;
  // Nothing for a name that two of its columns have, or one that only Spark knows.
  std::optional<std::string> column_sql(const Expression& column, std::string_view alias) const;

  // Those that the query uses. Nothing when the plan does not list them all, or two have one name.
  std::optional<std::vector<std::string>> column_names() const;
  // Columns of the table that the code reads only to compute a window's key or value. The job may have renamed them.
  const std::vector<std::string>& borrowed_columns() const { return borrowed_; }
  bool has_column(std::string_view name) const;

  // A whole number below `salts`, which a row keeps when its task is retried.
  std::string salt(std::int64_t salts, std::string_view alias) const;

 private:
  void list_columns();
  std::optional<Frame> read_from_table(const InputUse& use) const;
  Frame supplied(const std::string& variable, const InputUse& use);
  Exprs steady_columns(const Keys& keys) const;

  Script* script_;
  NodeId node_;
  Exprs columns_;  // under the user's names
  bool lists_all_ = false;
  std::vector<std::string> borrowed_;
  Exprs salt_columns_;  // none when the rows always come in one order, so that their position serves
  Frame rows_;
};

// The commonest keys, found by counting.
struct HotKeys {
  Frame frame;                       // with `columns`, `rows` and any further aggregates
  std::vector<std::string> columns;  // the keys' values
  std::string rows;

  // A join's tests for the rows with those keys, when this is its right side.
  Sqls matching(const Sqls& keys) const;
};

HotKeys count_hot_keys(Script& script, const Frame& rows, const Sqls& keys, std::int64_t count, Sqls aggregates = {});

}  // namespace skewscope
