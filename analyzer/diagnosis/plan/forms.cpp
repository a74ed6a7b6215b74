#include "analyzer/diagnosis/plan/forms.h"

#include <array>

namespace skewscope {
namespace {

// From the toString of Catalyst's expressions, after the optimiser has replaced its shorthands.
constexpr auto leading = std::to_array<Form>({
    {"({E} = {E})", "boolean", "({0} = {1})"},
    {"({E} <=> {E})", "boolean", "({0} <=> {1})"},
    {"({E} < {E})", "boolean", "({0} < {1})"},
    {"({E} <= {E})", "boolean", "({0} <= {1})"},
    {"({E} > {E})", "boolean", "({0} > {1})"},
    {"({E} >= {E})", "boolean", "({0} >= {1})"},
    {"({b} AND {b})", "boolean", "({0} AND {1})"},
    {"({b} && {b})", "boolean", "({0} AND {1})"},
    {"({b} OR {b})", "boolean", "({0} OR {1})"},
    {"({b} || {b})", "boolean", "({0} OR {1})"},
    {"NOT {b}", "boolean", "(NOT {0})"},
    {"isnull({x})", "boolean", "({0} IS NULL)"},
    {"isnotnull({x})", "boolean", "({0} IS NOT NULL)"},
    {"isnan({x})", "boolean", "isnan({0})"},
    {"if ({b}) {T} else {T}", result::alike, "IF({0}, {1}, {2})"},
    // Spark drops a NULL from a coalesce, and nothing after a literal could count.
    {"coalesce({C+}, {E})", result::alike, "coalesce({0+})"},
    {"greatest({T+})", result::alike, "greatest({0+})"},
    {"least({T+})", result::alike, "least({0+})"},
    {"cast({x} as {y})", result::named, "CAST({0} AS {1})"},
    {"ansi_cast({x} as {y})", result::named, "CAST({0} AS {1})"},
    {"try_cast({x} as {y})", result::named, "TRY_CAST({0} AS {1})"},
    // Spark adds these two to every floating-point key, and will again.
    {"knownfloatingpointnormalized({C})", result::alike, "{0}"},
    {"normalizenanandzero({C})", result::alike, "{0}"},

    {"({N} + {N})", result::arithmetic, "({0} + {1})"},
    {"({N} - {N})", result::arithmetic, "({0} - {1})"},
    {"({N} * {N})", result::arithmetic, "({0} * {1})"},
    {"({N} / {N})", result::arithmetic, "({0} / {1})"},
    {"({N} % {N})", result::arithmetic, "({0} % {1})"},
    {"({N} div {N})", "bigint", "({0} DIV {1})"},
    {"({N} & {N})", result::alike, "({0} & {1})"},
    {"({N} | {N})", result::alike, "({0} | {1})"},
    {"-{C}", result::arithmetic, "(- {0})"},
    {"pmod({N}, {N})", result::arithmetic, "pmod({0}, {1})"},
    {"abs({C})", result::alike, "abs({0})"},
    {"round({C}, {i})", result::arithmetic, "round({0}, {1})"},
    {"bround({C}, {i})", result::arithmetic, "bround({0}, {1})"},
    {"FLOOR({C})", result::whole, "floor({0})"},
    {"CEIL({C})", result::whole, "ceil({0})"},
    {"SQRT({x})", "double", "sqrt({0})"},
    {"hash({x+}, 42)", "int", "hash({0+})"},
    {"xxhash64({x+}, 42)", "bigint", "xxhash64({0+})"},
    {"crc32({x})", "bigint", "crc32({0})"},
    {"md5({x})", "string", "md5({0})"},
    {"sha1({x})", "string", "sha1({0})"},
    {"sha2({x}, {i})", "string", "sha2({0}, {1})"},
    {"hex({x})", "string", "hex({0})"},

    {"lower({x})", "string", "lower({0})"},
    {"upper({x})", "string", "upper({0})"},
    {"initcap({x})", "string", "initcap({0})"},
    {"soundex({x})", "string", "soundex({0})"},
    {"reverse({C})", result::alike, "reverse({0})"},
    {"length({x})", "int", "length({0})"},
    {"trim({x}, None)", "string", "trim({0})"},
    {"ltrim({x}, None)", "string", "ltrim({0})"},
    {"rtrim({x}, None)", "string", "rtrim({0})"},
    {"trim({x}, Some({s}))", "string", "trim(BOTH {1} FROM {0})"},
    {"ltrim({x}, Some({s}))", "string", "trim(LEADING {1} FROM {0})"},
    {"rtrim({x}, Some({s}))", "string", "trim(TRAILING {1} FROM {0})"},
    {"substring({C}, {i}, {i})", result::alike, "substring({0}, {1}, {2})"},
    {"substr({C}, {i}, {i})", result::alike, "substr({0}, {1}, {2})"},
    {"substring_index({x}, {s}, {i})", "string", "substring_index({0}, {1}, {2})"},
    {"concat({T+})", result::alike, "concat({0+})"},
    {"concat_ws({s}, {s+})", "string", "concat_ws({0+})"},
    {"split({x}, {s}, {i})", "array<string>", "split({0}, {1}, {2})"},
    {"element_at(stringsplitsql({x}, {s}), {i}, Some(), false)", "string", "split_part({0}, {1}, {2})"},
    {"replace({x}, {s}, {s})", "string", "replace({0}, {1}, {2})"},
    {"translate({x}, {s}, {s})", "string", "translate({0}, {1}, {2})"},
    {"regexp_replace({x}, {s}, {s}, 1)", "string", "regexp_replace({0}, {1}, {2})"},
    {"regexp_extract({x}, {s}, {i})", "string", "regexp_extract({0}, {1}, {2})"},
    {"lpad({x}, {i}, {s})", "string", "lpad({0}, {1}, {2})"},
    {"rpad({x}, {i}, {s})", "string", "rpad({0}, {1}, {2})"},
    {"instr({s}, {s})", "int", "instr({0}, {1})"},
    {"locate({s}, {x}, {i})", "int", "locate({0}, {1}, {2})"},
    {"get_json_object({x}, {s})", "string", "get_json_object({0}, {1})"},
    // The functions of these three names came only with Spark 3.3.
    {"StartsWith({s}, {s})", "boolean", "(left({0}, length({1})) = {1})"},
    {"EndsWith({s}, {s})", "boolean", "(right({0}, length({1})) = {1})"},
    {"Contains({s}, {s})", "boolean", "(instr({0}, {1}) > 0)"},
    {"RLIKE({x}, {s})", "boolean", "({0} RLIKE {1})"},

    {"year({x})", "int", "year({0})"},
    {"quarter({x})", "int", "quarter({0})"},
    {"month({x})", "int", "month({0})"},
    {"weekofyear({x})", "int", "weekofyear({0})"},
    {"day({x})", "int", "day({0})"},
    {"dayofmonth({x})", "int", "dayofmonth({0})"},
    {"dayofweek({x})", "int", "dayofweek({0})"},
    {"dayofyear({x})", "int", "dayofyear({0})"},
    {"hour({x}, Some({_}))", "int", "hour({0})"},
    {"minute({x}, Some({_}))", "int", "minute({0})"},
    {"last_day({x})", "date", "last_day({0})"},
    {"trunc({x}, {s})", "date", "trunc({0}, {1})"},
    {"date_trunc({s}, {x}, Some({_}))", "timestamp", "date_trunc({0}, {1})"},
    {"date_add({d}, {i})", "date", "date_add({0}, {1})"},
    {"date_sub({d}, {i})", "date", "date_sub({0}, {1})"},
    {"add_months({d}, {i})", "date", "add_months({0}, {1})"},
    {"datediff({d}, {d})", "int", "datediff({0}, {1})"},
    {"date_format({x}, {s}, Some({_}))", "string", "date_format({0}, {1})"},
    {"from_unixtime({x}, {s}, Some({_}))", "string", "from_unixtime({0}, {1})"},
    {"unix_timestamp({x}, {s}, Some({_}), {_})", "bigint", "unix_timestamp({0}, {1})"},
    {"gettimestamp({x}, {s}, TimestampType, Some({_}), {_})", "timestamp", "to_timestamp({0}, {1})"},
    {"gettimestamp({x}, {s}, TimestampType, try_to_{_}, Some({_}), {_})", "timestamp", "to_timestamp({0}, {1})"},
    {"from_utc_timestamp({x}, {s})", "timestamp", "from_utc_timestamp({0}, {1})"},
    {"to_utc_timestamp({x}, {s})", "timestamp", "to_utc_timestamp({0}, {1})"},
    {"timestamp_seconds({x})", "timestamp", "timestamp_seconds({0})"},
    {"timestamp_millis({x})", "timestamp", "timestamp_millis({0})"},
    {"unix_date({x})", "int", "unix_date({0})"},
    {"date_from_unix_date({x})", "date", "date_from_unix_date({0})"},

    {"element_at({x}, {k}, None, {_})", result::element, "element_at({0}, {1})"},
    // The flag says whether NULL has a size of -1, whatever this session's size() would do.
    {"size({x}, true)", "int", "IF({0} IS NULL, -1, size({0}))"},
    {"size({x}, false)", "int", "IF({0} IS NULL, NULL, size({0}))"},

    {"row_number()", "int", ""},
    {"rank({x+})", "int", ""},
    {"dense_rank({x+})", "int", ""},
    {"count(1)", "bigint", ""},
    {"count({x})", "bigint", ""},
    {"sum({C})", result::widened, ""},
    {"avg({C})", "", ""},
    {"min({C})", result::alike, ""},
    {"max({C})", result::alike, ""},
    {"UnscaledValue({x})", "bigint", ""},
});

constexpr auto trailing = std::to_array<Form>({
    {"[{k}]", result::element, "{0}[{1}]"},
    {" IN ({m})", "boolean", "({0} IN ({1}))"},
    {" INSET {m}", "boolean", "({0} IN ({1}))"},
    {" LIKE {s}", "boolean", "({0} LIKE {1})"},
    {" + {v}", result::alike, "({0} + {1})"},
});

}  // namespace

std::span<const Form> leading_forms() { return leading; }
std::span<const Form> trailing_forms() { return trailing; }

const Form& case_form() {
  static constexpr Form form{"CASE", result::alike, "CASE"};
  return form;
}

}  // namespace skewscope
