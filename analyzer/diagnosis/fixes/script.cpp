#include "analyzer/diagnosis/fixes/script.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

struct Dialect {
  std::string_view language;
  std::string_view functions;  // the prefix of Spark's column functions
  std::string_view declare;
  std::string_view comment;
  std::string_view list;
  std::string_view import;
};

constexpr std::array<Dialect, 2> dialects = {{
    {"pyspark", "F.", "", "#", "[{}]", "from pyspark.sql import functions as F"},
    {"scala", "", "val ", "//", "Seq({})", "import org.apache.spark.sql.functions._"},
}};

constexpr std::array<std::string_view, 8> api_join_types = {"inner", "inner",     "left",      "right",
                                                            "full",  "left_semi", "left_anti", "left_semi"};
constexpr std::array<std::string_view, 8> sql_join_types = {
    "JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "LEFT SEMI JOIN", "LEFT ANTI JOIN", "LEFT SEMI JOIN"};

bool is_word_letter(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

bool is_control(char letter) { return static_cast<unsigned char>(letter) < 0x20 || letter == 0x7f; }

std::string column_list(const Dialect& dialect, const Expressions& expressions) {
  std::vector<std::string> columns;
  for (const std::string& expression : expressions)
    columns.push_back(fmt::format("{}expr({})", dialect.functions, string_literal(expression)));
  return fmt::format("{}", fmt::join(columns, ", "));
}

std::string backticked(std::string_view name) {
  std::string quoted = "`";
  for (const char letter : name) quoted.append(letter == '`' ? 2 : 1, letter);
  return quoted + '`';
}

}  // namespace

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') literal += {'\\', letter};
    else if (letter == '\n') literal += "\\n";
    else if (letter == '\r') literal += "\\r";
    else if (is_control(letter)) literal += fmt::format("\\u{:04x}", static_cast<int>(letter));
    else literal += letter;
  }
  return literal + '"';
}

std::string string_literals(const std::vector<std::string>& texts) {
  return fmt::format("{}", fmt::join(texts | std::views::transform(string_literal), ", "));
}

std::string sql_name(std::string_view name) {
  // Only a few keywords have an underscore, so such a name needs no quotes.
  const bool is_plain = std::ranges::all_of(name, is_word_letter) && contains(name, "_") && name.front() > '9' &&
                        !name.starts_with("current_") && !name.starts_with("session_");
  return is_plain ? std::string(name) : backticked(name);
}

template <class Call>
Frame Frame::then(const Call& call, std::string sql) const {
  Frame next;
  for (std::size_t at = 0; at < dialects.size(); ++at) next.code_.at(at) = code_.at(at) + call(dialects.at(at));
  next.sql_ = std::move(sql);
  next.leftover_ = leftover_;
  return next;
}

Frame Frame::named(const std::string& variable, std::string sql_table) {
  Frame frame;
  frame.code_ = {variable, variable};
  frame.sql_ = std::move(sql_table);
  frame.is_table_ = true;
  return frame;
}

std::optional<Frame> Frame::reading(const Table& table) {
  // Spark's SQL shell would expand ${...}, even between backticks.
  if (contains(table.catalog_name, "${") || contains(table.path, "${")) return std::nullopt;
  if (!table.catalog_name.empty()) {
    std::vector<std::string> parts;
    for (const auto part : std::views::split(table.catalog_name, '.'))
      parts.push_back(sql_name({part.begin(), part.end()}));
    const std::string name = fmt::format("{}", fmt::join(parts, "."));
    return named(fmt::format("spark.table({})", string_literal(name)), name);
  }
  if (table.path.empty() || (table.format != "parquet" && table.format != "orc" && table.format != "delta"))
    return std::nullopt;
  return named(fmt::format("spark.read.format(\"{}\").load({})", table.format, string_literal(table.path)),
               table.format + "." + backticked(table.path));
}

Frame Frame::where(const std::string& predicate) const {
  return then([&](const Dialect&) { return fmt::format(".where({})", string_literal(predicate)); },
              fmt::format("SELECT * FROM {} WHERE {}", from(), predicate));
}

Frame Frame::select(const Expressions& expressions) const {
  return then([&](const Dialect&) { return fmt::format(".selectExpr({})", string_literals(expressions)); },
              fmt::format("SELECT {} FROM {}", fmt::join(expressions, ", "), from()));
}

Frame Frame::group_by(const Expressions& keys, const Expressions& aggregates) const {
  if (keys.empty()) return select(aggregates);
  return then(
      [&](const Dialect& dialect) {
        return fmt::format(".groupBy({}).agg({})", string_literals(keys), column_list(dialect, aggregates));
      },
      fmt::format("SELECT {0}, {1} FROM {2} GROUP BY {0}", fmt::join(keys, ", "), fmt::join(aggregates, ", "), from()));
}

Frame Frame::top(std::int64_t rows, const std::string& largest, const Expressions& then_by) const {
  return then(
      [&](const Dialect& dialect) {
        return fmt::format(".orderBy({}desc({}), {}).limit({})", dialect.functions, string_literal(largest),
                           column_list(dialect, then_by), rows);
      },
      fmt::format("{} ORDER BY {} DESC, {} LIMIT {}", query(), largest, fmt::join(then_by, ", "), rows));
}

Frame Frame::limit(std::int64_t rows) const {
  return then([&](const Dialect&) { return fmt::format(".limit({})", rows); },
              fmt::format("{} LIMIT {}", query(), rows));
}

Frame Frame::repartition(std::int64_t partitions, const Expressions& by) const {
  return then(
      [&](const Dialect& dialect) {
        return fmt::format(".repartition({}{}{})", partitions, by.empty() ? "" : ", ", column_list(dialect, by));
      },
      fmt::format("SELECT /*+ REPARTITION({}{}{}) */ * FROM {}", partitions, by.empty() ? "" : ", ",
                  fmt::join(by, ", "), from()));
}

Frame Frame::broadcast() const {
  Frame hinted = *this;
  for (std::size_t at = 0; at < dialects.size(); ++at)
    hinted.code_.at(at) = fmt::format("{}broadcast({})", dialects.at(at).functions, code_.at(at));
  hinted.is_broadcast_ = true;
  return hinted;
}

Frame Frame::join(const Frame& right, const JoinOn& on) const {
  const bool uses_aliases = contains(on.condition, "l.");
  const auto call = [&](const Dialect& dialect) {
    const std::string& other = right.code_.at(static_cast<std::size_t>(&dialect - dialects.data()));
    if (on.columns.empty() && on.condition.empty()) return fmt::format(".crossJoin({})", other);
    const std::string keys = on.columns.empty() ? column_list(dialect, {on.condition})
                                                : fmt::format(fmt::runtime(dialect.list), string_literals(on.columns));
    return fmt::format("{}.join({}{}, {}, \"{}\")", uses_aliases ? ".alias(\"l\")" : "", other,
                       uses_aliases ? ".alias(\"r\")" : "", keys, name_in(api_join_types, on.type));
  };
  std::string how = on.condition.empty() ? "" : " ON " + on.condition;
  if (!on.columns.empty())
    how = fmt::format(" USING ({})", fmt::join(on.columns | std::views::transform(sql_name), ", "));
  const std::string hint =
      is_broadcast_ || right.is_broadcast_ ? fmt::format("/*+ BROADCAST({}) */ ", is_broadcast_ ? 'l' : 'r') : "";
  return then(call, fmt::format("SELECT {}* FROM {} l {} {} r{}", hint, from(),
                                how.empty() ? "CROSS JOIN" : name_in(sql_join_types, on.type), right.from(), how));
}

Frame Frame::union_all(const Frame& other) const {
  return then(
      [&](const Dialect& dialect) {
        return fmt::format(".union({})", other.code_.at(static_cast<std::size_t>(&dialect - dialects.data())));
      },
      fmt::format("{} UNION ALL {}", query(), other.query()));
}

Frame Frame::without(const std::vector<std::string>& columns) const {
  Frame next = then([&](const Dialect&) { return fmt::format(".drop({})", string_literals(columns)); }, query());
  next.leftover_ = fmt::format("{}", fmt::join(columns, ", "));
  return next;
}

void Script::comment(std::string_view text) {
  constexpr std::size_t max_bytes = 300;
  std::string line = first_line(text, max_bytes);
  // A backslash continues a comment in SQL and starts an escape in Scala; a dollar starts a variable in SQL.
  std::ranges::replace_if(line, [](char letter) { return is_control(letter) || letter == '\\' || letter == '$'; }, ' ');
  for (std::size_t at = 0; at < dialects.size(); ++at)
    code_.at(at) += fmt::format("{} {}\n", dialects.at(at).comment, line);
  sql_comments_ += fmt::format("-- {}\n", line);
}

// The suffix keeps it from being a keyword, or one of the steps' names.
std::string Script::fresh_variable(std::string_view name) {
  constexpr std::size_t max_bytes = 40;
  std::string stem(name.substr(0, max_bytes));
  std::ranges::replace_if(stem, [](char letter) { return !is_word_letter(letter); }, '_');
  if (stem.empty() || stem.front() <= '9' || stem.front() == '_') stem.insert(0, "t");
  std::string variable = stem + "_df";
  if (std::ranges::count(variables_, variable) > 0) variable = stem + "_2_df";
  return variables_.emplace_back(variable);
}

Frame Script::given(std::string_view name, std::string_view description) {
  const std::string variable = fresh_variable(name);
  comment(fmt::format("{}: {}", variable, description));
  return Frame::named(variable, variable);
}

void Script::assign(const std::string& variable, const Frame& frame) {
  for (std::size_t at = 0; at < dialects.size(); ++at)
    code_.at(at) += fmt::format("{}{} = {}\n", dialects.at(at).declare, variable, frame.code_.at(at));
}

Frame Script::load(std::string_view name, const Frame& table) {
  const std::string variable = fresh_variable(name);
  assign(variable, table);
  return Frame::named(variable, table.sql_);
}

Frame Script::step(const std::string& name, const Frame& frame) {
  assign(name, frame);
  sql_steps_.push_back(fmt::format("  {} AS ({})", name, frame.query()));
  return Frame::named(name, name);
}

std::vector<Snippet> Script::finish(const Frame& result, bool show) && {
  assign("result", result);
  const auto snippet = [&](std::size_t at) {
    const std::string& code = code_.at(at);
    const bool needs_import = contains(code_.front(), "F.");
    return Snippet{std::string(dialects.at(at).language),
                   fmt::format("{}{}{}", needs_import ? std::string(dialects.at(at).import) + "\n" : "",
                               code.substr(0, code.size() - 1), show ? "\nresult.show()" : "")};
  };
  std::string sql = sql_comments_;
  if (!result.leftover_.empty()) sql += fmt::format("-- Leave out the helper columns: {}.\n", result.leftover_);
  if (!sql_steps_.empty()) sql += fmt::format("WITH\n{}\n", fmt::join(sql_steps_, ",\n"));
  return {snippet(0), {"sql", sql + result.query()}, snippet(1)};
}

}  // namespace skewscope
