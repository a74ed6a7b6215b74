#include "analyzer/report/list_page.h"

#include <fmt/core.h>

#include "analyzer/error.h"
#include "analyzer/model/settings.h"

namespace skewscope {

Paging paging_from(std::string_view offset, std::string_view limit, std::int64_t default_limit) {
  constexpr std::int64_t max_page_items = 10'000;
  const std::int64_t first = offset.empty() ? 0 : parse_integer(offset).value_or(-1);
  if (first < 0) throw Error(ErrorKind::usage, "offset must be a whole number, 0 or more");
  const std::int64_t count = limit.empty() ? default_limit : parse_integer(limit).value_or(-1);
  if (count < 0 || count > max_page_items)
    throw Error(ErrorKind::usage, fmt::format("limit must be a whole number from 0 to {}", max_page_items));
  return {first, count};
}

void write_list_page(JsonWriter& json, const ListPage& page) {
  json.object([&] {
    json.field("total", page.total);
    json.field("offset", page.paging.offset);
    json.field("limit", page.paging.limit);
    if (page.write_about) page.write_about(json);
    json.key("items");
    json.begin_array();
    for (std::size_t at = 0; at < page.size; ++at) json.object([&] { page.write_item(json, at); });
    json.end_array();
  });
}

}  // namespace skewscope
