// How Catalyst prints each expression that Skewscope understands, its type, and how it is written in SQL.
// An expression with no form here is unknown, and no code is made from it.
#pragma once

#include <span>
#include <string_view>

namespace skewscope {

// What may stand at a place in a form. Each is written as its letter in braces, and with a "+" for a list.
enum class Slot : char {
  text = 's',
  integer = 'i',
  date = 'd',
  timestamp = 't',
  boolean = 'b',
  alike = 'T',           // of one type with the form's other alike slots
  alike_number = 'N',    // the same, and a number
  alike_computed = 'C',  // the same, and no literal
  compared = 'E',        // the same, and never NULL, since Spark folds such a comparison away
  computed = 'x',        // of any type, and no literal
  subscript = 'k',       // of the first operand
  members = 'm',         // the literals of an IN, as one text
  interval = 'v',
  type_name = 'y',
  ignored = '_',  // one word that follows from the session, such as its time zone
};

// Results that depend on the operands. Any other is a type's name.
namespace result {
constexpr std::string_view alike = "=";
constexpr std::string_view arithmetic = "+";  // alike, but a decimal's precision changes
constexpr std::string_view widened = "++";    // a bigint for integers, and otherwise arithmetic
constexpr std::string_view whole = ".0";      // a bigint, unless it is a decimal
constexpr std::string_view element = "[]";
constexpr std::string_view named = "as";
}  // namespace result

struct Form {
  std::string_view printed;
  std::string_view result;
  // "{0}" is an operand, and "{1+}" all from that one on. Empty for an aggregate or window function.
  std::string_view sql;
};

std::span<const Form> leading_forms();
// Those that follow their first operand, as in "a IN (1,2)".
std::span<const Form> trailing_forms();
// CASE, whose operands are each condition and its value, and then any ELSE.
const Form& case_form();

}  // namespace skewscope
