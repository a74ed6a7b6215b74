#include "server/api/lists.h"

#include <simdjson.h>

#include "analyzer/error.h"
#include "analyzer/model/parse_time.h"
#include "analyzer/model/settings.h"
#include "analyzer/report/csv.h"

namespace skewscope {
namespace {

std::optional<std::int64_t> time_parameter(const Request& request, const std::string& name) {
  const auto text = request.query(name);
  if (!text) return std::nullopt;
  if (const auto epoch_ms = parse_integer(*text)) return epoch_ms;
  if (const auto time_ms = parse_time(*text)) return time_ms;
  throw Error(ErrorKind::usage,
              name + " must be milliseconds since 1970, or a date such as 2026-02-10 or 2026-02-10T16:42:40Z");
}

void write_json_cell(CsvWriter& csv, simdjson::dom::element value) {
  if (value.is_string()) csv.cell(value.get_string().value());
  else if (value.is_array() || value.is_object()) csv.cell(simdjson::minify(value));
  else csv.plain(value.is_null() ? "" : simdjson::minify(value));
}

}  // namespace

Paging paging_of(const Request& request, std::int64_t default_limit) {
  constexpr std::int64_t max_page_items = 10'000;
  return {request.query_integer("offset", 0), request.query_integer("limit", default_limit, 0, max_page_items)};
}

Scope scope_of(const Request& request) {
  return {.from_ms = time_parameter(request, "from"),
          .to_ms = time_parameter(request, "to"),
          .pipeline = request.query("pipeline"),
          .user = request.query("user"),
          .severity = request.query_choice<Severity>("severity", severity_names),
          .min_severity = request.query_choice<Severity>("minSeverity", severity_names)};
}

Sorting sorting_of(const Request& request, std::span<const std::string_view> names) {
  constexpr std::array<std::string_view, 2> order_names = {"asc", "desc"};
  return {request.query_choice("sort", names).value_or(0),
          request.query_choice<bool>("order", order_names).value_or(true)};
}

bool wants_csv(const Request& request) {
  constexpr std::array<std::string_view, 2> format_names = {"json", "csv"};
  return request.query_choice<bool>("format", format_names).value_or(false);
}

Response csv_response(const std::string& json_objects, std::int64_t total) {
  simdjson::dom::parser parser;
  CsvWriter csv;
  bool is_header = true;
  for (const simdjson::dom::object row : parser.parse(json_objects)) {
    for (const auto field : row) is_header ? csv.cell(field.key) : write_json_cell(csv, field.value);
    csv.end_row();
    is_header = false;
  }
  return {200, "text/csv; charset=utf-8", csv.take(), {{"X-Total-Count", std::to_string(total)}}};
}

}  // namespace skewscope
