// Builds a fix's code once, and prints it as PySpark, SQL and Scala. Text from the log is quoted for each.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/diagnosis/finding.h"
#include "analyzer/diagnosis/plan/plan_text.h"

namespace skewscope {

// A column's name, for use in SQL expressions.
std::string sql_name(std::string_view name);

// Valid in both Python and Scala. Several have commas between them.
std::string string_literal(std::string_view text);
std::string string_literals(const std::vector<std::string>& texts);

using Expressions = std::vector<std::string>;  // in SQL, which the DataFrame API takes too

struct JoinOn {
  JoinType type = JoinType::inner;
  std::vector<std::string> columns;  // equal on both sides; or else
  std::string condition;             // over the aliases l and r; with neither, a cross join
};

// A DataFrame expression and its SQL. Each operation gives a new one.
class Frame {
 public:
  static Frame named(const std::string& variable, std::string sql_table);
  // Nothing for a table whose reading needs options that the log does not hold.
  static std::optional<Frame> reading(const Table& table);

  Frame where(const std::string& predicate) const;
  Frame select(const Expressions& expressions) const;
  Frame group_by(const Expressions& keys, const Expressions& aggregates) const;
  // The first rows by descending `largest`, with ties broken by `then_by`, so that every evaluation gives the same
  // ones.
  Frame top(std::int64_t rows, const std::string& largest, const Expressions& then_by) const;
  Frame limit(std::int64_t rows) const;
  Frame repartition(std::int64_t partitions, const Expressions& by = {}) const;
  Frame broadcast() const;
  Frame join(const Frame& right, const JoinOn& on) const;
  Frame union_all(const Frame& other) const;
  // SQL has no such clause before Spark 4, so there the columns stay.
  Frame without(const std::vector<std::string>& columns) const;

 private:
  friend class Script;

  template <class Call>
  Frame then(const Call& call, std::string sql) const;
  std::string from() const { return is_table_ ? sql_ : "(" + sql_ + ")"; }
  std::string query() const { return is_table_ ? "SELECT * FROM " + sql_ : sql_; }

  std::array<std::string, 2> code_;  // PySpark, Scala
  std::string sql_;
  bool is_table_ = false;
  bool is_broadcast_ = false;
  std::string leftover_;  // the helper columns that SQL keeps
};

class Script {
 public:
  void comment(std::string_view text);
  // A DataFrame that the user already has.
  Frame given(std::string_view name, std::string_view description);
  // A table, under a name of its own.
  Frame load(std::string_view name, const Frame& table);
  Frame step(const std::string& name, const Frame& frame);

  std::vector<Snippet> finish(const Frame& result, bool show = false) &&;

 private:
  std::string fresh_variable(std::string_view name);
  void assign(const std::string& variable, const Frame& frame);

  std::vector<std::string> variables_;
  std::array<std::string, 2> code_;
  std::string sql_comments_;
  std::vector<std::string> sql_steps_;
};

}  // namespace skewscope
