#include "analyzer/diagnosis/prose.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "analyzer/model/text.h"

namespace skewscope {

std::string named(std::string_view text, std::size_t max_bytes) {
  std::string line = first_line(text, max_bytes);
  std::ranges::replace(line, '`', '\'');
  return "`" + (line.empty() ? " " : line) + "`";
}

std::string named_list(std::span<const std::string> names) {
  std::vector<std::string> all;
  for (const std::string& name : names) all.push_back(named(name));
  return human_list(all);
}

std::string capitalised(std::string text) {
  if (!text.empty()) text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text;
}

std::string sentences(std::initializer_list<std::string> parts) {
  std::string text;
  for (const std::string& part : parts) text += text.empty() || part.empty() ? part : " " + part;
  return text;
}

}  // namespace skewscope
