#include "analyzer/model/text.h"

#include <utf8.h>

namespace skewscope {

std::string valid_utf8(std::string_view bytes) { return utf8::replace_invalid(bytes); }

std::string first_line(std::string_view text, std::size_t max_bytes) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
  text = text.substr(0, text.find_first_of("\r\n"));
  if (text.size() <= max_bytes) return std::string(text);
  text = text.substr(0, max_bytes);
  return std::string(text.substr(0, utf8::find_invalid(text))) + "…";
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lower;
}

}  // namespace skewscope
