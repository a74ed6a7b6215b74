#include "analyzer/eventlog/build/secrets/named_secrets.h"

#include <algorithm>

#include "analyzer/eventlog/build/secrets/pattern.h"
#include "analyzer/eventlog/build/secrets/redacted_mark.h"
#include "analyzer/eventlog/build/secrets/secret_names.h"
#include "analyzer/eventlog/build/secrets/value_extent.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

struct NameInText {
  std::string_view before;  // a glance
  std::string_view name;
  std::string_view after;

  bool is_flag() const { return name.starts_with('-'); }
};

// How a name is tied to what follows it.
enum class Tie : std::uint8_t {
  none,
  equals,         // name=value
  spaced_equals,  // name = value, which also compares columns and assigns variables
  colon,          // name: value
  tight_colon,    // name:value, which is also a host and its port, or a column and its type
  arrow,          // name -> value
  space,          // --name value, or two words of a sentence
  comma,          // ("name", "value"), or two columns
  call,           // name("value")
  element,        // <name>value</name>
  block,          // name: |
};

struct Assignment {
  NameInText left;
  Tie tie = Tie::none;
  std::string_view right;  // all the text from the value's start
};

bool is_name_byte(char byte) { return is_alnum_byte(byte) || byte == '_' || byte == '.' || byte == '-'; }

NameInText name_around(std::string_view text, std::size_t at) {
  std::size_t start = at;
  std::size_t end = at;
  while (start > 0 && at - start < glance_bytes && is_name_byte(text[start - 1])) --start;
  while (end < text.size() && is_name_byte(text[end])) ++end;
  if (end - 1 > at && text.substr(end - 1, 2) == "->") --end;
  const std::size_t seen = std::min(start, glance_bytes);
  return {text.substr(start - seen, seen), text.substr(start, end - start), text.substr(end)};
}

Secrecy secrecy_in_text(const NameInText& found) {
  const std::string_view name = found.name;
  if (found.before.ends_with('$') && !starts_with_one_of(found.after, " =")) return Secrecy::none;
  if (ends_with_one_of(found.before, "?&;") && (name == "sig" || name == "key")) return Secrecy::certain;
  // A variable's spelling, which columns rarely have.
  static const Pattern key_variable("[A-Z0-9_]+_KEY");
  static const Pattern given_text(R"(=["']?[A-Za-z])");
  if (name.ends_with("_KEY") && key_variable.matches(name) && given_text.starts(found.after) &&
      secrecy_of(name) == Secrecy::possible)
    return Secrecy::likely;
  // The word before tells "API key" from "hot key".
  static const Pattern needs_adjective("(?i)key|token");
  static const Pattern adjective("([A-Za-z]+ )$");
  const std::size_t more = needs_adjective.matches(name) ? adjective.group_in(found.before).size() : 0;
  return secrecy_of({name.data() - more, name.size() + more});
}

Assignment assignment_of(const NameInText& left) {
  static const Pattern name_end(R"((?:\\*["'`]|&quot;|%22)\]?|\])");
  static const Pattern value_element(R"(</\w+>\s*<value>)");
  static const Pattern tag_end(R"((?: [\w:]+="[^"<>]*")*>)");
  static const Pattern value_field(R"(,?\s*\\*["']?(?i:value)\\*["']?\s*[:=] *)");
  // The first release took a type, or half of ":=", for the value.
  static const Pattern type_and_equals(
      R"( ?: *(?:[A-Za-z][\w.\[\]]*|\*+\(redacted\)\]?) += *| [:=]\*+\(redacted\) +\B)");
  static const Pattern block(R"(: *[|>][-+]?\r?\n)");
  static const Pattern arrow(R"([ \t]*[-=]>[ \t]*)");
  static const Pattern spaced_equals(R"(\s+(?:===?|:?=|!=|<>|<-)[ \t]*|=[ \t]+)");
  static const Pattern equals(R"(==|:?=|%3[Dd]|\\u003[Dd])");
  static const Pattern colon(R"([ \t]*:[ \t]+|%3[Aa])");
  static const Pattern comma(R"([ \t]*,\s*)");
  static const Pattern space(R"([ \t]+(?:(?:is|was):? |(?i:as|to|like) |(?i:in) |\\\r?\n\s*)?)");
  static const Pattern line_break(R"(\(?\s*\n\s*)");

  std::string_view right = left.after;
  const bool is_quoted = name_end.consume(right);
  const auto tied = [&](Tie tie) {
    if (std::string_view next_line = right; line_break.consume(next_line) && quoted_value(next_line.substr(0, 4)))
      right = next_line;
    return Assignment{left, tie, right};
  };
  if (value_element.consume(right)) return {left, Tie::element, right};
  if ((is_quoted || ends_with_one_of(left.before, "<:")) && tag_end.consume(right)) return {left, Tie::element, right};
  if (block.consume(right)) return {left, Tie::block, right};
  if (value_field.consume(right)) return tied(Tie::equals);
  if (arrow.consume(right)) return tied(Tie::arrow);
  if (type_and_equals.consume(right) || spaced_equals.consume(right)) return tied(Tie::spaced_equals);
  if (equals.consume(right)) return tied(Tie::equals);
  if (colon.consume(right)) return tied(Tie::colon);
  if (right.starts_with(':')) {
    right.remove_prefix(1);
    return tied(is_quoted ? Tie::colon : Tie::tight_colon);
  }
  if (comma.consume(right)) return tied(Tie::comma);
  if (right.starts_with('(') && !is_quoted) return tied(Tie::call);
  if (left.is_flag() && line_break.consume(right)) return {left, Tie::space, right};
  return tied(space.consume(right) ? Tie::space : Tie::none);
}

Surroundings surroundings_of(const Assignment& given) {
  static const Pattern in_list(R"((?:[(\[{,;"']|[,;] |--conf )$)");
  static const Pattern starts_line(R"((?:^|\n)[ \t]*(?:- )?$)");
  const std::string_view before = given.left.before;
  Surroundings around{.before = before};
  if (ends_with_one_of(before, "?&") || before.ends_with("&amp;")) around.separator = '&';
  else if (ends_with_one_of(before, ";%")) around.separator = before.back();
  else if (ends_with_one_of(before, "([{,")) around.separator = ',';
  if (given.tie == Tie::space) return around;
  around.has_words = given.tie == Tie::arrow || (around.separator != '&' && in_list.found_in(before));
  around.fills_line = (given.tie == Tie::colon || given.tie == Tie::spaced_equals) && starts_line.found_in(before);
  return around;
}

// A header's value has several words: a scheme and its credentials, or a list of cookies or parameters.
std::string_view header_value(std::string_view text, bool is_past_scheme, const Surroundings& around) {
  static const Pattern unknown_scheme(R"([A-Za-z][A-Za-z-]*(?:\d-[A-Z\d-]+)? +[^\s-])");
  // An earlier release hid such a scheme, and kept what follows.
  static const Pattern hidden_scheme(R"(\*+\(redacted\) +(?:\S*[\d=]|[\w+/.-]{8}))");
  static const Pattern parameter(R"([,;] ?[\w.-]+=)");
  const auto word_end = [&](std::size_t from) {
    from = std::min(text.find_first_not_of(",; ", from), text.size());
    return from + bare_value(text.substr(from), {.before = around.before}).size();
  };
  std::size_t end = word_end(0);
  if (!is_past_scheme && (unknown_scheme.starts(text) || hidden_scheme.starts(text.substr(0, glance_bytes))))
    end = word_end(end);
  while (contains(text.substr(0, end), "=") && parameter.starts(text.substr(end))) end = word_end(end);
  return text.substr(0, end);
}

enum class ValueForm : std::uint8_t { bare, quoted, bracketed };

struct GivenValue {
  std::string_view text;
  ValueForm form = ValueForm::bare;
};

// Without a scheme such as "Bearer", which is no secret and says how the request was made.
std::string_view without_scheme(std::string_view text) {
  static const Pattern scheme(R"((?i:bearer|basic|token|api-?key|digest|negotiate|ntlm|oauth|sharedkey) +)");
  scheme.consume(text);
  return text;
}

GivenValue value_in(std::string_view text, const Assignment& given) {
  static const Pattern wrapper(R"((?:new )?[\w.]*(?:Some|Option|Secret\w*|String|str|lit|decode)\(|\*+\(redacted\))");
  static const Pattern header("(?i)(?:authorization|cookie)$");
  if (given.tie == Tie::block) return {indented_value(text), ValueForm::quoted};
  if (given.tie == Tie::element) {
    text = text.substr(0, text.find(text.starts_with("<![CDATA[") ? "</" : "<"));
    return {given.right.substr(text.size()).starts_with("</") ? text : "", ValueForm::quoted};
  }
  // In `"password=" + text`, the quote ends the string that the name is in.
  static const Pattern ends_string(R"(["'](?: [+%] |, |\)(?:\s|$)|\.format\())");
  if (!starts_with_one_of(given.left.after, "\"'") && ends_string.starts(text) &&
      is_one_of(text.front(), given.left.before)) {
    const auto joined = text.substr(1).starts_with(" + ") ? quoted_value(text.substr(4)) : std::nullopt;
    return {joined.value_or(""), ValueForm::quoted};
  }
  if (std::string_view inner = text; wrapper.consume(inner) && starts_with_one_of(inner, "\"'") &&
                                     !(text.starts_with(redacted_mark) && can_follow_value(inner.substr(1))))
    text = inner;
  if (const auto quoted = quoted_value(text)) return {without_scheme(*quoted), ValueForm::quoted};
  if (const auto inner = bracketed_value(text); inner && !text.starts_with("{{secrets/")) {
    const auto quoted = quoted_value(*inner);
    if (quoted && quoted->size() + 2 == inner->size()) return {*quoted, ValueForm::quoted};
    return {without_scheme(*inner), ValueForm::bracketed};
  }
  const Surroundings around = surroundings_of(given);
  const std::string_view rest = without_scheme(text);
  const bool is_header = given.tie != Tie::space && header.found_in(given.left.name);
  const std::string_view value = bare_value(rest, around);
  const std::string_view fields = is_header ? header_value(rest, rest.size() < text.size(), around) : "";
  return {fields.size() > value.size() ? fields : value};
}

// Whether an unquoted value is a type, a column, a call, another flag or the rest of a sentence.
bool is_no_literal(const Assignment& given, std::string_view value) {
  static const Pattern type_name(
      R"((?i)(?:str|string|(?:big|small|tiny)?int(?:eger)?|long|double|float|bool|boolean|binary|date|)"
      R"(timestamp(?:_ntz)?|void|variant))"
      R"((?:$|[ ,>)\]])|(?:decimal|varchar|char)\(|(?:array|struct|map)<|option(?:al)?\[)");
  static const Pattern cut_type(R"([a-z]{0,9}\.\.\.)");
  static const Pattern reference(R"((?:`?[A-Za-z_]\w*`?\.){1,2}`?[A-Za-z_]+`?)");
  static const Pattern qualified(R"(\w+\.(?i:\w*(?:token|key|signature)))");
  static const Pattern call(R"((?:new )?[A-Za-z_][A-Za-z_.]*[(\[](?:["')]|[a-z_.]+[,=)(\]]))");
  static const Pattern flag(R"(--?[a-z][a-z.-]*(?:=|$))");
  static const Pattern sentence(R"([A-Za-z][a-z]* [a-z(])");
  static const Pattern chosen_by_people("(?i)pass|pw|secret|key|authorization");
  const std::string_view name = given.left.name;
  const std::string_view word = before(value, " ");
  if ((name == "PWD" || name == "OLDPWD") && value.starts_with('/') && !given.left.before.ends_with(';')) return true;
  switch (given.tie) {
    case Tie::colon:
      return type_name.starts(value) || (sentence.starts(given.right) && !chosen_by_people.found_in(name) &&
                                         without_scheme(given.right).size() == given.right.size());
    case Tie::tight_colon:
      return type_name.starts(value) || cut_type.matches(value);
    case Tie::spaced_equals:
      return call.starts(given.right.substr(0, glance_bytes)) ||
             (reference.matches(word) && (qualified.matches(name) || has_name_stem(word)));
    case Tie::equals:
      return reference.matches(word) && word.ends_with(name.substr(name.rfind('.') + 1));
    default:
      return given.left.is_flag() && flag.starts(value);
  }
}

// Whether a name and what follows its comma are a setting and its value.
bool is_pair(const Assignment& given, const GivenValue& value) {
  static const Pattern setter_or_tuple(
      R"((?i)(?:^|\W|option|conf|config|(?:set|put|add|with)\w*(?:conf|config|property|option|header|param\w*)|)"
      R"(\b(?:set|put|setdefault|map|text|get|getOrElse)|env|header)\(\s*\\*["']$)");
  static const Pattern pushed_filter(R"(Equal(?:To|NullSafe)\($)");
  const NameInText& left = given.left;
  const bool is_setting = std::ranges::count(left.name, '.') > 1;
  if (left.is_flag()) return true;
  if (value.form != ValueForm::quoted)
    return left.before.ends_with('(') && (is_setting || pushed_filter.found_in(left.before));
  return starts_with_one_of(left.after, "\"'\\") && (is_setting || setter_or_tuple.found_in(left.before));
}

// Whether the syntax leaves no doubt that the value is given to the name.
bool is_plainly_given(const Assignment& given, const GivenValue& value, Secrecy secrecy) {
  static const Pattern like_a_password(R"([^\s/.(#]*(?:[A-Za-z][^\s/.(]*\d|\d[^\s/.(]*[A-Za-z])[^\s/.(]*\.?)");
  static const Pattern setting_line(R"((?:(?:^|\n)[ \t]*|--conf |\b(?:SET|set) )$)");
  static const Pattern getter("(?i)get|read|load|fetch|lookup");
  constexpr std::size_t min_password_bytes = 6;
  const NameInText& left = given.left;
  const bool is_certain = secrecy == Secrecy::certain;
  const bool holds_literals = value.form == ValueForm::quoted || starts_with_one_of(value.text, "\"'");
  // A tuple of strings, or JDBC's way to quote. Other brackets hold fields, which have names of their own.
  const bool is_one_value =
      given.right.starts_with(holds_literals ? '(' : '{') && (holds_literals || given.tie == Tie::equals);
  if (value.form == ValueForm::bracketed && !is_certain && !is_one_value) return false;
  switch (given.tie) {
    case Tie::space:
      if (left.is_flag() || (value.form == ValueForm::quoted && !given.right.starts_with('`'))) return true;
      if (value.form == ValueForm::quoted) return false;
      return (left.name.starts_with("spark.") && setting_line.found_in(left.before)) ||
             (is_certain && value.text.size() >= min_password_bytes && like_a_password.matches(value.text));
    case Tie::comma:
      return is_pair(given, value);
    case Tie::call:
      return holds_literals && !getter.found_in(left.name);
    case Tie::tight_colon:
      if (value.form == ValueForm::quoted) return true;
      if (ends_with_one_of(left.before, "/:") && !left.before.ends_with(" /")) return false;
      return is_certain || std::ranges::any_of(value.text, is_letter_byte);
    default:
      // Tables are compared, and partitioned into folders, by columns such as `account_key`.
      if (left.before.ends_with('/')) return is_certain;
      return is_certain || given.tie != Tie::spaced_equals || !lower_case(left.name).ends_with("_key");
  }
}

bool is_given_secret(const Assignment& given, const GivenValue& value, Secrecy secrecy) {
  if (value.form == ValueForm::bracketed && has_plan_column(value.text)) return false;
  if (value.form == ValueForm::bare && is_no_literal(given, value.text)) return false;
  if (secrecy > Secrecy::possible && is_plainly_given(given, value, secrecy)) return is_secret(secrecy, value.text);
  // Lists of columns, folders and sentences are full of words such as "key".
  const bool may_be_listed = given.tie == Tie::comma ? !given.left.is_flag() : given.left.before.ends_with('/');
  if (may_be_listed && (secrecy == Secrecy::possible || (given.tie == Tie::comma && value.form == ValueForm::bare &&
                                                         !given.left.before.ends_with('('))))
    return false;
  return given.tie != Tie::call && looks_generated(value.text);
}

std::string_view assigned_secret(const NameInText& left, Secrecy secrecy) {
  if (secrecy == Secrecy::none) return {};
  const Assignment given = assignment_of(left);
  if (given.tie == Tie::none) return {};
  // The glance must reach the bracket or tag that closes a long value.
  const bool is_enclosed = secrecy == Secrecy::certain && (given.tie == Tie::element || given.right.starts_with('{'));
  const GivenValue glance = value_in(given.right.substr(0, glance_bytes * (is_enclosed ? 32 : 1)), given);
  return is_given_secret(given, glance, secrecy) ? value_in(given.right, given).text : std::string_view();
}

// The literal that a plan compares a column with, or makes it from. The rest is the text after the column's id.
std::string_view literal_of_plan_column(std::string_view before, std::string_view rest) {
  static const Pattern comparison(R"(\)* (?:=|<=>|LIKE) )");
  static const Pattern text_test(R"((?:StartsWith|EndsWith|Contains)\($)");
  static const Pattern compared_literal(R"(\(([^#()]+) = $)");
  static const Pattern aliased_literal(R"((?:\[|, )([^\s#,()\[\]]+) AS $)");
  if (rest.starts_with(" IN (")) return bracketed_value(rest.substr(4)).value_or("");
  if (before.ends_with(" AS ")) return aliased_literal.group_in(before);
  if (before.ends_with(" = ")) return compared_literal.group_in(before);
  if (rest.starts_with(", ")) {
    const bool is_tested = (before.ends_with("h(") || before.ends_with("s(")) && text_test.found_in(before);
    return is_tested ? compared_value(rest.substr(2)) : "";
  }
  return contains(rest.substr(0, 6), " ") && comparison.consume(rest) ? compared_value(rest) : "";
}

std::string_view secret_of_plan_column(const NameInText& column, std::string_view rest) {
  const std::string_view glance = literal_of_plan_column(column.before, rest.substr(0, glance_bytes));
  if (glance.empty() || has_plan_column(glance)) return {};
  const Secrecy secrecy = secrecy_of(column.name);
  if (secrecy < Secrecy::likely || !is_secret(secrecy == Secrecy::certain ? secrecy : Secrecy::possible, glance))
    return {};
  const std::string_view whole = literal_of_plan_column(column.before, rest);
  return whole.empty() ? glance : whole;
}

// As in `SELECT 'text' AS password`.
std::string_view aliased_secret(const NameInText& alias) {
  static const Pattern literal(R"([ ,(]'((?:[^'\s,]|'')(?:[^']|'')*)' (?:AS|as) $)");
  const std::string_view value = literal.group_in(alias.before);
  return !value.empty() && secrecy_of(alias.name) == Secrecy::certain && is_secret(Secrecy::certain, value) ? value
                                                                                                            : "";
}

// Most names in plans and stack traces are passed over here, without a regular expression.
std::string_view secret_of(const NameInText& found) {
  const std::string_view after = found.after;
  if (after.size() > 1 && after[0] == '#' && is_digit_byte(after[1])) {
    std::size_t id_end = 2;
    while (id_end < after.size() && (is_digit_byte(after[id_end]) || after[id_end] == 'L')) ++id_end;
    return secret_of_plan_column(found, after.substr(id_end));
  }
  if (found.before.ends_with("' AS ") || found.before.ends_with("' as ")) return aliased_secret(found);
  const bool is_plan_syntax = (after.starts_with(" [") && found.name.ends_with("eys")) ||
                              (found.name == "keys" && after.starts_with("=[")) || after.starts_with(":bigint") ||
                              after.starts_with(":string,") || after.starts_with(":int,");
  const bool is_frame = after.starts_with('(') && !starts_with_one_of(after.substr(1), "\"'\\\n");
  if (is_plan_syntax || is_frame || !starts_with_one_of(after, " \t\r\n=:,(\"'`\\]<>%&-")) return {};
  return assigned_secret(found, secrecy_in_text(found));
}

}  // namespace

NamedSecret secret_of_name_at(std::string_view text, std::size_t at) {
  const NameInText found = name_around(text, at);
  return {secret_of(found), text.size() - found.after.size()};
}

NamedSecret secret_of_variable_at(std::string_view text, std::size_t at) {
  const NameInText found = name_around(text, at);
  const bool is_set = starts_with_one_of(found.after, "=\"'");
  return {is_set ? assigned_secret(found, secrecy_of_variable(found.name)) : secret_of(found),
          text.size() - found.after.size()};
}

}  // namespace skewscope
