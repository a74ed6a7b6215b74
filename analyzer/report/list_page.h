// A page of any list, whether of the database's rows or of one run's: what its JSON and its CSV are both made from.
#pragma once

#include <functional>

#include "analyzer/report/json_writer.h"
#include "analyzer/report/paging.h"

namespace skewscope {

struct ListPage {
  std::int64_t total = 0;
  Paging paging;
  std::size_t size = 0;
  // Writes the same fields for every item. Without a position their values do not matter, but their names do.
  std::function<void(JsonWriter&, std::optional<std::size_t> position)> write_item;
  // If set, it adds fields about the whole list.
  std::function<void(JsonWriter&)> write_about;
};

// From the text of the parameters offset and limit, which may be empty. Throws a usage error that names the wrong one.
Paging paging_from(std::string_view offset, std::string_view limit, std::int64_t default_limit);

void write_list_page(JsonWriter& json, const ListPage& page);

}  // namespace skewscope
