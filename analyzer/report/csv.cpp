#include "analyzer/report/csv.h"

#include <fmt/core.h>

#include <cmath>

#include "analyzer/model/text.h"

namespace skewscope {

void CsvWriter::cell(std::string_view text) {
  if (text.empty()) return plain("");
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_formula = first != std::string_view::npos && contains("=+-@", text.substr(first, 1));
  // Always quoted: some locales split unquoted cells at semicolons, and so start a new cell.
  plain(is_formula ? "\"'" : "\"");
  for (const char letter : text) text_.append(letter == '"' ? 2 : 1, letter);
  text_ += '"';
}

void CsvWriter::cell(double number) { plain(std::isfinite(number) ? fmt::format("{:.6g}", number) : ""); }

void CsvWriter::plain(std::string_view text) {
  if (std::exchange(in_row_, true)) text_ += ',';
  text_ += text;
}

void CsvWriter::end_row() {
  text_ += "\r\n";
  in_row_ = false;
}

}  // namespace skewscope
