// A DataFrame expression, built once and held as PySpark, Scala and SQL. Each operation gives a new one.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/diagnosis/plan/steps.h"
#include "analyzer/diagnosis/plan/tables.h"

namespace skewscope {

using Sqls = std::vector<std::string>;  // expressions in SQL, which the DataFrame API takes too

struct NamedSql {
  std::string sql;
  std::string name;

  std::string aliased() const;
};

// The DataFrame API in one language.
struct ApiLanguage {
  std::string_view name;
  std::string_view functions;  // the prefix of Spark's column functions
  std::string_view declare;
  std::string_view comment;
  std::string_view list;
  std::string_view import;
};

constexpr std::array<ApiLanguage, 2> api_languages = {{
    {"pyspark", "F.", "", "#", "[{}]", "from pyspark.sql import functions as F"},
    {"scala", "", "val ", "//", "Seq({})", "import org.apache.spark.sql.functions._"},
}};

// A join calls its sides l and r.
constexpr std::array<std::string_view, 2> side_aliases = {"l", "r"};

struct JoinOn {
  JoinType type = JoinType::inner;
  std::vector<std::string> columns;  // equal on both sides; or else
  Sqls tests;                        // with neither, a cross join
};

// The columns to leave out of a frame.
struct Dropped {
  std::vector<std::string> helpers;
  Sqls qualified;  // one side's copy of a join's key
};

class Frame {
 public:
  static Frame named(const std::string& variable);
  // Nothing for a table whose reading needs options that the log does not hold.
  static std::optional<Frame> reading(const Table& table);

  Frame where(const Sqls& tests) const;
  Frame select(const Sqls& expressions) const;
  Frame distinct(const Sqls& expressions) const;
  Frame group_by(const std::vector<NamedSql>& keys, const Sqls& aggregates) const;
  // The first rows by descending `largest`, with ties broken, so that every evaluation gives the same ones.
  Frame top(std::int64_t rows, const std::string& largest, const Sqls& then_by) const;
  Frame limit(std::int64_t rows) const;
  Frame repartition(std::int64_t partitions, const Sqls& columns = {}) const;
  Frame broadcast() const;
  Frame join(const Frame& right, const JoinOn& on) const;
  Frame union_all(const Frame& other) const;
  // SQL cannot say "all but these" in every Spark, so it selects `sql_columns`. With none there is no SQL.
  Frame without(const Dropped& dropped, const Sqls& sql_columns) const;
  // Computed once and kept. SQL cannot say that.
  Frame pinned() const;

  const std::string& code(std::size_t language) const { return code_.at(language); }
  bool has_sql() const { return has_sql_; }
  std::string sql() const;

 private:
  // A SELECT, whose clauses are filled in from left to right.
  struct Select {
    std::string hint;
    std::string columns = "*";
    std::string from;
    std::string where;
    std::string tail;
    std::string united;  // the whole statement instead, when it is a union
    bool is_table = false;
  };

  template <class Call>
  Frame then(const Call& call, Select select) const;
  std::string as_table() const;
  // Its own SELECT while that can take more clauses, or else a new one around it.
  Select open_select() const;

  std::array<std::string, api_languages.size()> code_;
  Select select_;
  bool has_sql_ = true;
  bool is_broadcast_ = false;
};

}  // namespace skewscope
