#include "analyzer/diagnosis/plan/expression.h"

#include <algorithm>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

int depth_change(char letter) {
  if (letter == '(' || letter == '[') return 1;
  return letter == ')' || letter == ']' ? -1 : 0;
}

// Past the "#12L" that starts at `hash`; `hash` itself when no id does.
std::size_t end_of_id(std::string_view text, std::size_t hash) {
  std::size_t end = hash + 1;
  while (end < text.size() && is_digit(text[end])) ++end;
  if (end == hash + 1) return hash;
  return end < text.size() && text[end] == 'L' ? end + 1 : end;
}

// A column's name may hold anything, spaces and brackets too: count(1)#5L.
bool is_reference(std::string_view text) {
  const std::size_t hash = text.rfind('#');
  return hash != npos && hash > 0 && end_of_id(text, hash) == text.size() &&
         without_ids(text.substr(0, hash)).size() == hash;
}

std::vector<std::string> names_in(std::string_view text) {
  std::vector<std::string> names;
  for (std::size_t hash = text.find('#'); hash != npos; hash = text.find('#', hash + 1)) {
    if (hash == 0 || end_of_id(text, hash) == hash) continue;
    const std::size_t start = text.find_last_of(" ([,#", hash - 1) + 1;
    if (start < hash) names.emplace_back(text.substr(start, hash - start));
  }
  return names;
}

// Without a sort direction, and the wrappers that make -0.0 and NaN compare equal.
std::string_view bare_key(std::string_view text) {
  for (const std::string_view direction : {" ASC NULLS ", " DESC NULLS "}) text = text.substr(0, text.rfind(direction));
  for (const std::string_view wrapper : {"knownfloatingpointnormalized", "normalizenanandzero"}) {
    if (const auto inner = arguments_of(text, wrapper); inner && inner->size() == 1) text = inner->front();
  }
  return text;
}

}  // namespace

std::vector<std::string_view> split_arguments(std::string_view text) {
  std::vector<std::string_view> arguments;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth = std::max(0, depth + depth_change(text[at]));
    if (text[at] != ',' || depth > 0) continue;
    arguments.push_back(trimmed(text.substr(start, at - start)));
    start = at + 1;
  }
  if (const std::string_view last = trimmed(text.substr(start)); !last.empty()) arguments.push_back(last);
  return arguments;
}

std::optional<std::vector<std::string_view>> arguments_of(std::string_view text, std::string_view name) {
  const std::string_view brackets = name.empty() ? "[]" : "()";
  if (!text.starts_with(name) || text.size() < name.size() + 2) return std::nullopt;
  if (text[name.size()] != brackets.front() || text.back() != brackets.back()) return std::nullopt;
  return split_arguments(text.substr(name.size() + 1, text.size() - name.size() - 2));
}

std::string without_ids(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t next = text[at] == '#' ? end_of_id(text, at) : at;
    if (next == at) plain += text[at++];
    else at = next;
  }
  return plain;
}

Key parse_key(std::string_view expression) {
  std::string_view column = bare_key(expression);
  Key key{.text = without_ids(column)};
  for (const std::string_view cast : {"cast", "ansi_cast"}) {
    const auto inner = arguments_of(column, cast);
    const std::size_t as = inner && inner->size() == 1 ? inner->front().rfind(" as ") : npos;
    if (as == npos) continue;
    key.cast_type = inner->front().substr(as + 4);
    column = inner->front().substr(0, as);
  }
  if (is_reference(column)) {
    key.reference = column;
    key.columns.emplace_back(column.substr(0, column.rfind('#')));
  } else {
    key.columns = names_in(column);
  }
  return key;
}

std::vector<Key> parse_keys(const std::vector<std::string_view>& expressions) {
  std::vector<Key> keys;
  for (std::size_t at = 0; at < expressions.size(); ++at) {
    const auto value = arguments_of(bare_key(expressions[at]), "coalesce");
    const auto test = at + 1 < expressions.size() ? arguments_of(expressions[at + 1], "isnull") : std::nullopt;
    const bool null_safe = value && test && !value->empty() && test->size() == 1 && value->front() == test->front();
    keys.push_back(parse_key(null_safe ? test->front() : expressions[at]));
    keys.back().null_safe = null_safe;
    if (null_safe) ++at;
  }
  return keys;
}

std::vector<std::string> columns_of(const std::vector<Key>& keys, const std::vector<Key>& more) {
  std::vector<std::string> columns;
  // Plans cut their lists at 25 entries, so more than this is no real plan.
  constexpr std::size_t max_columns = 200;
  for (const auto* list : {&keys, &more}) {
    for (const Key& key : *list) {
      for (const std::string& column : key.columns) {
        if (columns.size() < max_columns && std::ranges::count(columns, column) == 0) columns.push_back(column);
      }
    }
  }
  return columns;
}

std::size_t find_reference(std::string_view text, std::string_view reference) {
  for (std::size_t at = text.find(reference); at != npos; at = text.find(reference, at + 1)) {
    const std::size_t end = at + reference.size();
    if (end == text.size() || !is_digit(text[end])) return at;
  }
  return npos;
}

}  // namespace skewscope
