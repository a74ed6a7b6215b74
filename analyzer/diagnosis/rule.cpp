#include "analyzer/diagnosis/rule.h"

#include <algorithm>

namespace skewscope {

std::span<const Rule> all_rules() { return {}; }

const Rule* find_rule(std::string_view id) {
  const auto found = std::ranges::find(all_rules(), id, &Rule::id);
  return found == all_rules().end() ? nullptr : &*found;
}

std::string page_of(const Rule& rule) { return std::string(rule.summary); }

}  // namespace skewscope
