// From an expression as Spark 3.5 and 4.1 print it to SQL, or to the word that it is not certain.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>

#include "analyzer/diagnosis/plan/lineage.h"
#include "analyzer/model/text.h"
#include "tests/diagnosis/made_plan.h"

namespace skewscope::test {
namespace {

const MadePlan& every_type() {
  static const MadePlan plan(
      "Scan t [b#1L,i#2,s#3,d#4,t#5,m#6,f#7,o#8,mp#9,st#10,cost (usd)#11,a, b#12,p#13] "
      "b:bigint,i:int,s:string,d:date,t:timestamp,m:decimal(9,2),f:float,o:boolean,mp:map<string,int>,"
      "st:struct<x:struct<y:int,z z:string>,v.w:int>,cost (usd):double");
  return plan;
}

Expr read_expression(std::string_view text) {
  return as_written(*every_type(), 0, parse_expression(text, every_type()->names()));
}

std::string as_sql(std::string_view text, const SqlDialect& dialect = {}) {
  const auto column = [](const Expression& read) {
    return provides(*every_type(), 0, read) ? std::optional(std::string(read.name)) : std::nullopt;
  };
  return sql_of(*read_expression(text), dialect, column).value_or("(none)");
}

}  // namespace

TEST_CASE("a literal takes its type from its place") {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"lower(trim(coalesce(s#3, ), None))", "lower(trim(coalesce(s, '')))"},
      {R"(split(s#3, \(, -1)[0])", R"(split(s, '\\(', -1)[0])"},
      {"split(s#3, , , -1)[1]", "split(s, ', ', -1)[1]"},
      {"regexp_replace(s#3, [^0-9], , 1)", "regexp_replace(s, '[^0-9]', '')"},
      {"concat((, s#3, ))", "concat('(', s, ')')"},
      {"(s#3 = 5)", "(s = '5')"},
      {"(s#3 = null)", "(s = 'null')"},
      {"(s#3 = it's ${x})", R"((s = 'it\'s $\{x}'))"},
      {"(s#3 = a) AND (b)", "(s = 'a) AND (b')"},
      {"(b#1L % 10)", "(b % 10L)"},
      {"(m#6 > 3.00)", "(m > 3.00BD)"},
      {"(f#7 >= 1.1)", "(f >= CAST('1.1' AS float))"},
      {"(cost (usd)#11 > 1.0E10)", "(cost (usd) > 1.0E10D)"},
      {"(t#5 > 2020-01-01 10:00:00)", "(t > TIMESTAMP '2020-01-01 10:00:00')"},
      {"(t#5 + INTERVAL '01' HOUR <= t#5)", "((t + INTERVAL '01' HOUR) <= t)"},
      {"cast(t#5 as date)", "CAST(t AS date)"},
      {"date_trunc(hour, t#5, Some(Etc/UTC))", "date_trunc('hour', t)"},
      {"if ((i#2 = 0)) null else i#2", "IF((i = 0), NULL, i)"},
      {"CASE WHEN (i#2 > 1) THEN a WHEN NOT o#8 THEN s#3 ELSE b c END",
       "CASE WHEN (i > 1) THEN 'a' WHEN (NOT o) THEN s ELSE 'b c' END"},
      {"NOT i#2 IN (1,2,3)", "(NOT (i IN (1, 2, 3)))"},
      {"(s#3 IN (a,b) OR s#3 LIKE a_b)", "((s IN ('a', 'b')) OR (s LIKE 'a_b'))"},
      {"(mp#9[a] = -i#2)", "(mp['a'] = (- i))"},
      {"(st#10.x.z z = 7)", "(st.`x`.`z z` = '7')"},
      {"isnull(a, b#12)", "(a, b IS NULL)"},
      // A partition column has no type in the log, and Spark casts the string.
      {"(p#13 = 2024-01-01)", "(p = '2024-01-01')"},
  };
  for (const auto& [printed, sql] : cases) CHECK(as_sql(printed) == sql);
}

TEST_CASE("what has two readings, or none, is not written") {
  for (const char* printed : {
           "concat(s#3, , , s#3)",             // one literal or two
           "replace(s#3, , , x)",              //
           "s#3 IN (a,b,c)",                   // 'a,b' may be one
           "if ((s#3 = )) null else s#3",      // NULL or 'null'
           "CASE WHEN o#8 THEN 1 ELSE 0 END",  // numbers or strings
           "(p#13 > 1.5)",                     // a float or a double
           "(d#4 = 18262)",                    // an old Spark's date
           "(s#3 = uuid(Some(7)))",            // no literal
           "(s#3 = *********(redacted))",      //
           "(s#3 = #1 fan)",                   //
           "st#10.v.w",                        // one field or two
           "levenshtein(s#3, abc, None)",      //
           "(i#2 > Subquery scalar-subquery#3, [id=#19])",
           "coalesce(s#3, ... 3 more fields)",
           "lower(s#3",
       }) {
    INFO(printed);
    CHECK(as_sql(printed) == "(none)");
  }
  CHECK(read_expression("concat(s#3, , , s#3)")->kind == Expression::Kind::ambiguous);
  CHECK(as_sql("(p#13 = 18262)", {.prints_dates = false}) == "(none)");
  CHECK(as_sql(R"((s#3 = a\b))", {.has_escapes = false}) == "(none)");
}

TEST_CASE("an expression that is not understood still names its columns") {
  using Paths = std::vector<std::string>;
  CHECK(paths_in({read_expression("lower(mystery(s#3, [x], i#2))")}) == Paths{"s", "i"});
  CHECK(paths_in({read_expression("concat(st#10.x.z z, -, s#3)")}) == Paths{"st.x.z z", "s"});
  CHECK(paths_in({read_expression("(count(1)#25L > shop id#26)")}) == Paths{"count(1)", "shop id"});
}

TEST_CASE("any text as a literal is written back as itself, or not at all") {
  constexpr auto pieces = std::to_array<std::string_view>(
      {"a", " ", ",", ", ", "(", ")", "[", "]", " AND ", " = ", "1", "null", "-1", "#", "None", " AS ", ".", "é"});
  const std::vector<std::pair<std::string, std::string>> places = {
      {"((s#3 = {}) AND (i#2 > 1))", "((s = '{}') AND (i > 1))"},
      {"lower(coalesce(s#3, {}))", "lower(coalesce(s, '{}'))"},
      {"split(s#3, {}, -1)[0]", "split(s, '{}', -1)[0]"},
      {"concat({}, s#3)", "concat('{}', s)"},
      {"CASE WHEN o#8 THEN {} ELSE s#3 END", "CASE WHEN o THEN '{}' ELSE s END"}};
  std::mt19937 random(7);
  int written = 0;
  constexpr int rounds = 1500;
  for (int round = 0; round < rounds; ++round) {
    std::string literal;
    for (auto count = random() % 4; count > 0; --count) literal += pieces.at(random() % pieces.size());
    const auto& [printed, sql] = places[random() % places.size()];
    const std::string got = as_sql(fmt::format(fmt::runtime(printed), literal));
    if (got == "(none)") continue;
    ++written;
    CHECK(got == fmt::format(fmt::runtime(sql), literal));
  }
  CHECK(written > 0.8 * rounds);
}

TEST_CASE("a vast or deep expression is given up on, and overflows nothing") {
  std::string deep;
  for (int level = 0; level < 50'000; ++level) deep += "lower(";
  CHECK_FALSE(is_understood(*read_expression(deep + "s#3" + std::string(50'000, ')'))));
  std::string wide = "concat(s#3";
  std::string fields = "st#10";
  for (int item = 0; item < 1500; ++item) {
    wide += ", x";
    fields += ".x";
  }
  CHECK_FALSE(is_understood(*read_expression(wide + ")")));
  CHECK_FALSE(is_understood(*read_expression(fields)));
}

}  // namespace skewscope::test
