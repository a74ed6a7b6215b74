#include "analyzer/diagnosis/plan/long_lists.h"

#include <algorithm>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// A scan's own text has no space after its commas.
bool begins_alike(std::string_view whole, std::string_view shown) {
  for (const char letter : shown) {
    if (whole.starts_with(' ') && letter != ' ') whole.remove_prefix(1);
    if (!whole.starts_with(letter)) return false;
    whole.remove_prefix(1);
  }
  return true;
}

// A scan lists plain columns. In a projection each item ends in an id and a comma, outside any call.
std::int64_t items_shown(std::string_view list, bool is_projection) {
  if (!is_projection) return std::ranges::count(list, '#');
  std::int64_t items = 0;
  bool in_definition = false;
  for (; contains(list, "#"); list = after(list, "#")) {
    const std::string_view lead = before(list, "#");
    const std::string_view rest = after(list, "#");
    const bool ends_item = rest.substr(std::min(rest.find_first_not_of("0123456789L"), rest.size())).starts_with(", ");
    in_definition = !contains(lead, " AS ") && (in_definition || contains(lead, "(") || !ends_item);
    items += !in_definition && ends_item ? 1 : 0;
  }
  return items;
}

}  // namespace

// "(3) Project [codegen id : 1]\nOutput [31]: [a#1, ...]\n"
LongLists::LongLists(std::string_view description) {
  constexpr std::string_view mark = "\nOutput [";
  for (std::size_t at = description.find(mark); at != std::string_view::npos; at = description.find(mark, at + 1)) {
    const std::string_view line = before(description.substr(at + mark.size()), "\n");
    const std::size_t heading = description.substr(0, at).rfind('\n') + 1;
    const auto length = parse_integer(before(line, "]"));
    if (length && line.ends_with(']'))
      by_length_.emplace(*length,
                         Entry{after(line, ": "), contains(description.substr(heading, at - heading), "Project")});
  }
}

std::vector<std::string_view> LongLists::lists_like(const PlanNode& node, bool is_projection) const {
  const std::string_view text = node.text;
  const std::size_t more = text.find(" more field");
  const std::size_t cut = text.rfind("... ", more);
  const std::size_t open = is_projection ? text.find('[') : text.rfind('[', text.find('#'));
  if (more == std::string_view::npos || cut == std::string_view::npos || open > cut) return {};
  const auto hidden = parse_integer(text.substr(cut + 4, more - cut - 4));
  if (!hidden) return {};
  const auto shown = items_shown(text.substr(open, cut - open), is_projection);
  std::vector<std::string_view> found;
  // Wide tables are alike in length, so this gives up where a plan has very many of them.
  int tries_left = 2000;
  const auto [first, last] = by_length_.equal_range(shown + *hidden);
  for (auto entry = first; entry != last; ++entry) {
    if (--tries_left == 0) return {};
    const auto& [list, is_its_projection] = entry->second;
    if (is_its_projection != is_projection || !begins_alike(list, text.substr(open, cut - open))) continue;
    if (std::ranges::find(found, list) == found.end()) found.push_back(list);
  }
  return found;
}

}  // namespace skewscope
