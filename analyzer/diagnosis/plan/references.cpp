#include "analyzer/diagnosis/plan/references.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

constexpr auto not_found = std::string_view::npos;

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }

// The next "#12" or "#12L". Its start is the "#", and it has no name yet.
std::optional<Reference> next_id(std::string_view text, std::size_t from) {
  for (std::size_t hash = text.find('#', from); hash != not_found; hash = text.find('#', hash + 1)) {
    Reference found{.start = hash};
    if (hash + 1 == text.size() || !is_decimal_digit(text[hash + 1])) continue;
    const auto [stop, error] = std::from_chars(&text[hash + 1], text.data() + text.size(), found.id);
    found.end = static_cast<std::size_t>(stop - text.data());
    found.is_long = text.substr(found.end).starts_with('L');
    found.end += found.is_long ? 1 : 0;
    // A column with a watermark prints its delay: "ts#5-T1000ms".
    if (text.substr(found.end).starts_with("-T")) found.end = std::min(text.find("ms", found.end), text.size() - 2) + 2;
    if (error == std::errc() && (found.end == text.size() || !is_word_letter(text[found.end]))) return found;
  }
  return std::nullopt;
}

// An aggregate's result is named after its call, as in "count(1)#5L".
std::size_t start_of_call(std::string_view gap) {
  int depth = 0;
  for (std::size_t at = gap.size(); at-- > 0;) {
    depth += static_cast<int>(gap[at] == ')') - static_cast<int>(gap[at] == '(');
    if (depth > 0) continue;
    while (at > 0 && is_word_letter(gap[at - 1])) --at;
    return at;
  }
  return gap.size();
}

// Back over words, as far as a bracket, a comma or an operator.
std::size_t start_of_name(std::string_view gap) {
  if (gap.ends_with(')')) return start_of_call(gap);
  const auto start_of_word = [&](std::size_t end) { return gap.substr(0, end).find_last_of(" ()[],") + 1; };
  std::size_t start = start_of_word(gap.size());
  while (start > 1 && gap[start - 1] == ' ') {
    const std::size_t earlier = start_of_word(start - 1);
    if (earlier == start - 1 || is_syntax_word(gap.substr(earlier, start - 1 - earlier))) break;
    start = earlier;
  }
  return gap.substr(start).starts_with('-') ? start + 1 : start;
}

// A literal may spell " AS " before the real one, and a name that Spark made up may hold one in brackets.
std::string_view last_alias_in(std::string_view text) {
  constexpr std::string_view marker = " AS ";
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    depth += static_cast<int>(text[at] == ')') - static_cast<int>(text[at] == '(');
    if (depth <= 0 && text.substr(at).starts_with(marker)) return text.substr(at + marker.size());
  }
  return text;
}

}  // namespace

bool is_word_letter(char letter) {
  return letter == '_' || is_decimal_digit(letter) || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

bool is_syntax_word(std::string_view word) {
  constexpr auto words = std::to_array<std::string_view>(
      {"AS",    "AND",  "OR", "NOT", "IN", "INSET", "LIKE", "WHEN", "THEN", "ELSE", "END",
       "WHERE", "else", "as", "div", "=",  "<=>",   "<=",   ">=",   "<",    ">",    "+",
       "-",     "*",    "/",  "%",   "&",  "|",     "^",    "&&",   "||",   "<<",   ">>"});
  return word == "distinct" || word == "merge" || std::ranges::count(words, word) > 0;
}

ReferenceList first_list_in(std::string_view text) {
  ReferenceList list;
  std::optional<Reference> found = next_id(text, text.find('['));
  if (!found) return {.is_whole = contains(text, "[]")};
  // A scan that reads no column prints "[]", and the first id then belongs to a filter.
  if (contains(text.substr(0, found->start), "[]")) return {.is_whole = true};
  std::size_t start = text.rfind('[', found->start) + 1;
  for (; found && !text.substr(start).starts_with("... "); found = next_id(text, found->end)) {
    const std::string_view rest = text.substr(found->end);
    if (!rest.starts_with(',') && !rest.starts_with(']')) continue;
    found->name = text.substr(start, found->start - start);
    found->start = start;
    list.references.push_back(*found);
    list.is_whole = rest.starts_with(']');
    if (list.is_whole) break;
    start = found->end + (rest.starts_with(", ") ? 2 : 1);
  }
  return list;
}

void ColumnNames::learn(ColumnId id, std::string_view name) {
  if (!std::ranges::all_of(name, is_word_letter)) awkward_.emplace(id, name);
}

void ColumnNames::learn_list(std::string_view text) {
  for (const Reference& reference : first_list_in(text).references) learn(reference.id, reference.name);
}

void ColumnNames::learn_aliases(std::string_view text) {
  constexpr std::string_view marker = " AS ";
  for (std::size_t at = text.find(marker); at != not_found;) {
    const std::size_t start = at + marker.size();
    const auto found = next_id(text, start);
    if (!found) return;
    learn(found->id, last_alias_in(text.substr(start, found->start - start)));
    at = text.find(marker, found->end);
  }
}

std::vector<Reference> ColumnNames::references_in(std::string_view text) const {
  std::vector<Reference> references;
  std::size_t from = 0;
  while (auto found = next_id(text, from)) {
    const std::string_view gap = text.substr(from, found->start - from);
    const auto known = awkward_.find(found->id);
    const bool is_known = known != awkward_.end() && gap.ends_with(known->second);
    found->name = is_known ? known->second : gap.substr(start_of_name(gap));
    found->start -= found->name.size();
    from = found->end;
    // A Python function's call ends in an id too, and a plan's own id is "[id=#7]".
    if (!found->name.empty() && found->name != "id=") references.push_back(*found);
  }
  return references;
}

std::size_t find_id(std::string_view text, ColumnId id, std::size_t from) {
  const std::string mark = "#" + std::to_string(id);
  for (std::size_t at = text.find(mark, from); at != not_found; at = text.find(mark, at + 1)) {
    if (at + mark.size() == text.size() || !is_decimal_digit(text[at + mark.size()])) return at;
  }
  return not_found;
}

std::string without_ids(std::string_view text) {
  std::string plain;
  std::size_t from = 0;
  while (const auto found = next_id(text, from)) {
    plain += text.substr(from, found->start - from);
    from = found->end;
  }
  return plain.append(text.substr(from));
}

}  // namespace skewscope
