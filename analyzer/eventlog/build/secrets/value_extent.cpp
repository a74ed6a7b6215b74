#include "analyzer/eventlog/build/secrets/value_extent.h"

#include <algorithm>

#include "analyzer/eventlog/build/secrets/pattern.h"

namespace skewscope {
namespace {

constexpr std::string_view opening_brackets = "([{";
constexpr std::string_view closing_brackets = ")]}";
constexpr std::size_t no_end = std::string_view::npos;
// A private key fits. Without a limit, one stray quote or bracket would take the rest of a plan.
constexpr std::size_t max_multiline_bytes = 8192;

std::size_t backslashes_before(std::string_view text, std::size_t at) {
  std::size_t count = 0;
  while (count < at && text[at - count - 1] == '\\') ++count;
  return count;
}

// The quote comes with the backslashes that escape it, in text that is itself inside a string.
std::size_t closing_quote(std::string_view text, std::string_view quote) {
  static const Pattern joins_more(R"(\\?'['"]?|"|[ \t]*(?:\+|\|\|)\s*["'])");
  const std::size_t escapes = quote.starts_with('\\') ? quote.size() - 1 : 0;
  const std::string_view mark = quote.substr(escapes);
  for (std::size_t at = text.find(mark); at != no_end; at = text.find(mark, at)) {
    const bool is_escaped = backslashes_before(text, at) % (2 * (escapes + 1)) != escapes;
    const std::size_t start = at;
    at += mark.size();
    if (is_escaped) continue;
    std::string_view rest = text.substr(at);
    if (rest.starts_with(R"("'"')")) at += 4;  // a shell's way to put a quote into a word
    else if (quote.size() == 1 && !rest.starts_with(quote == "'" ? '"' : '\'') && joins_more.consume(rest))
      at = text.size() - rest.size();
    else if (rest.empty() || !is_alnum_byte(rest.front())) return start - escapes;
  }
  return no_end;
}

// The first that closes a bracket from before the text.
std::size_t closing_bracket(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_one_of(text[at], opening_brackets)) ++depth;
    if (!is_one_of(text[at], closing_brackets)) continue;
    if (depth > 0) --depth;
    else if (can_follow_value(text.substr(at + 1))) return at;
  }
  return no_end;
}

bool closes_outer_quote(std::string_view text, const Surroundings& around) {
  return starts_with_one_of(text, "\"'`") && is_one_of(text.front(), around.before) && can_follow_value(text.substr(1));
}

bool ends_word(std::string_view text, const Surroundings& around) {
  static const Pattern end_tag(R"(</[\w:.-]{1,32}>)");
  static const Pattern next_field(R"((?:&amp;|[&;,])[A-Za-z][\w.-]*(?: [A-Za-z]+){0,3}=|%26[\w.-]+%3[Dd])");
  return is_one_of(text.front(), " \t\r\n") || closes_outer_quote(text, around) ||
         (text.starts_with("</") && end_tag.starts(text)) ||
         (text.front() == around.separator && next_field.starts(text.substr(0, glance_bytes)));
}

// Without the punctuation of the list or sentence that it stands in.
std::string_view without_closers(std::string_view word) {
  const auto count_of = [&](std::string_view bytes) {
    return std::ranges::count_if(word, [&](char byte) { return is_one_of(byte, bytes); });
  };
  for (auto unopened = count_of(closing_brackets) - count_of(opening_brackets); !word.empty(); word.remove_suffix(1)) {
    if (is_one_of(word.back(), closing_brackets) ? unopened-- <= 0 : !is_one_of(word.back(), ",;\\")) break;
  }
  return word;
}

std::string_view first_word(std::string_view text, const Surroundings& around) {
  std::size_t end = 0;
  while (end < text.size() && !ends_word(text.substr(end), around)) end += text.substr(end, 2) == "\\ " ? 2U : 1U;
  return without_closers(text.substr(0, end));
}

// How much of the text after a value's first word belongs to it.
std::size_t further_words(std::string_view text, const Surroundings& around) {
  static const Pattern next_field(R"(, ?["']?[\w.-]+["']?(?: ?=| ->|: )|[;&][A-Za-z][\w ]*=|;(?:\s|$)|)"
                                  R"(,? (?:--?[A-Za-z]|[\w.-]+=|AND |OR |\S+\.(?:jar|py)\b))");
  text = text.substr(0, glance_bytes);
  text = text.substr(0, text.find_first_of("\r\n"));
  const std::size_t bracket = closing_bracket(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (at == bracket || closes_outer_quote(rest, around) ||
        (starts_with_one_of(rest, " ,;&") && next_field.starts(rest)))
      return has_plan_column(text.substr(0, at)) ? 0 : at - backslashes_before(text, at);
  }
  return around.fills_line ? text.find_last_not_of(" \t,") + 1 : 0;
}

}  // namespace

bool can_follow_value(std::string_view text) { return text.empty() || is_one_of(text.front(), " \t\r\n,;:.)]}>\"'\\"); }

std::optional<std::string_view> quoted_value(std::string_view text) {
  static const Pattern opening(R"re(^(?:[rbufsNE]|[rb][rbf])?("""|'''|\\*["']|`|&quot;|\$\$))re");
  std::string_view quote = opening.group_in(text.substr(0, glance_bytes));
  if (quote.empty()) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(quote.data() - text.data()));
  // In SQL, three quotes are the start of a string and a doubled quote.
  if (quote == "'''" && text.substr(3, max_multiline_bytes).find(quote) == no_end) quote = "'";
  text.remove_prefix(quote.size());
  if (const std::size_t end = closing_quote(text.substr(0, max_multiline_bytes), quote); end != no_end)
    return text.substr(0, end);
  text = text.substr(0, text.find('\n'));
  return text.substr(0, closing_quote(text, quote));
}

std::optional<std::string_view> bracketed_value(std::string_view text) {
  if (!starts_with_one_of(text, opening_brackets)) return std::nullopt;
  const std::size_t end = closing_bracket(text.substr(1, max_multiline_bytes));
  if (end == no_end) return std::nullopt;
  // ODBC doubles a brace inside braces.
  static const Pattern doubled_brace(R"(^(\{[^{}]*(?:\}\}[^{}="]*)+)\}(?:;|$))");
  const std::string_view doubled = doubled_brace.group_in(text.substr(0, glance_bytes));
  return doubled.empty() ? text.substr(1, end) : doubled.substr(1);
}

std::string_view bare_value(std::string_view text, const Surroundings& around) {
  const std::string_view word = first_word(text, around);
  if (word.empty() || !(around.has_words || around.fills_line)) return word;
  return text.substr(0, word.size() + further_words(text.substr(word.size()), around));
}

std::string_view compared_value(std::string_view text) {
  static const Pattern call(R"([a-z_]\w*\((?:[^()]|\([^()]*\))*[(#])");
  static const Pattern to_first_bracket(R"(^(.*?)\)(?:[ ,)\]]|$))");
  text = text.substr(0, max_multiline_bytes);
  text = text.substr(0, text.find('\n'));
  const std::size_t end = closing_bracket(text);
  const std::string_view whole = text.substr(0, end);
  if (has_plan_column(whole) ? call.starts(whole) : end != no_end) return whole;
  // The literal opens a bracket of its own, or the plan is cut short.
  const std::string_view literal = to_first_bracket.group_in(text);
  return literal.empty() ? first_word(text, {}) : literal;
}

std::string_view indented_value(std::string_view text) {
  const std::string_view indent = text.substr(0, text.find_first_not_of(" \t"));
  if (indent.empty()) return {};
  std::size_t end = text.find('\n');
  while (end != no_end && text.substr(end + 1).starts_with(indent)) end = text.find('\n', end + 1);
  return text.substr(0, end).substr(indent.size());
}

bool has_plan_column(std::string_view text) {
  static const Pattern column(R"([\w)`]#\d+L?(?:[ ,)\].\[]|$))");
  return column.found_in(text);
}

}  // namespace skewscope
