// Expressions of the plan, written as SQL. What is not certain is not written.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/diagnosis/plan/expression.h"
#include "analyzer/diagnosis/spark_settings.h"

namespace skewscope {

// What differs between the Sparks that print a plan and run our code.
struct SqlDialect {
  bool has_except = true;    // SELECT * EXCEPT (...)
  bool prints_dates = true;  // and not the number of days
  bool has_escapes = true;   // in string literals

  static SqlDialect of(const SparkSettings& settings);
};

// A column's name, for use in SQL expressions.
std::string sql_name(std::string_view name);

// Spark expands ${...} anywhere in SQL, even between backticks; and a redacted or repaired name is not the real one.
bool is_exact_name(std::string_view name);

// How to write a column; nothing when it cannot be.
using ColumnWriter = std::function<std::optional<std::string>(const Expression&)>;

// `type` is what the expression must have, where its place tells.
std::optional<std::string> sql_of(const Expression& expression, const SqlDialect& dialect, const ColumnWriter& column,
                                  std::string_view type = {});

}  // namespace skewscope
