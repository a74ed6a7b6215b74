// What Skewscope's own lists have in common: paging, filters, sorting, and JSON or CSV.
#pragma once

#include "server/http/message.h"
#include "storage/listing.h"

namespace skewscope {

Paging paging_of(const Request& request, std::int64_t default_limit = Paging().limit);
Scope scope_of(const Request& request);
Sorting sorting_of(const Request& request, std::span<const std::string_view> names);

bool wants_csv(const Request& request);

// The first of the array's objects gives the columns' names, and each further one a row.
Response csv_response(const std::string& json_objects, std::int64_t total);

// write_fields(json, item) must write the same fields for every item, a default one included.
template <class Item, class WriteFields>
Response page_response(const Request& request, const Page<Item>& page, Paging paging, const WriteFields& write_fields) {
  if (wants_csv(request)) {
    JsonWriter json;
    json.begin_array();
    json.object([&] { write_fields(json, Item()); });
    for (const Item& item : page.items) json.object([&] { write_fields(json, item); });
    json.end_array();
    return csv_response(json.take(), page.total);
  }
  return json_object_response([&](JsonWriter& json) {
    json.field("total", page.total);
    json.field("offset", paging.offset);
    json.field("limit", paging.limit);
    json.objects("items", page.items, [&](const Item& item) { write_fields(json, item); });
  });
}

}  // namespace skewscope
