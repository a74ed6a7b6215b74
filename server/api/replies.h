// What Skewscope's own resources have in common: paging, and how a run is named.
#pragma once

#include "analyzer/model/text.h"
#include "server/http/router.h"
#include "storage/runs.h"

namespace skewscope {

inline Paging paging_of(const Request& request) {
  constexpr std::int64_t max_page_items = 1000;
  return {request.query_integer("offset", 0), request.query_integer("limit", Paging().limit, 0, max_page_items)};
}

template <class Item, class WriteFields>
Response page_response(const Page<Item>& page, Paging paging, const WriteFields& write_fields) {
  return json_object_response([&](JsonWriter& json) {
    json.field("total", page.total);
    json.field("offset", paging.offset);
    json.field("limit", paging.limit);
    json.objects("items", page.items, [&](const Item& item) { write_fields(json, item); });
  });
}

inline void write_run_name(JsonWriter& json, const RunName& run) {
  json.field("id", run.app_id);
  json.field("attemptId", run.attempt_id.empty() ? std::nullopt : std::optional(run.attempt_id));
}

template <class Enum, std::size_t Count>
std::optional<std::string_view> name_if_any(const std::array<std::string_view, Count>& names,
                                            std::optional<Enum> value) {
  return value ? std::optional(name_in(names, *value)) : std::nullopt;
}

void write_run_row(JsonWriter& json, Connection& db, const RunRow& row);

// A handler that is one transaction.
using DatabaseHandler = std::function<Response(const Request&, Connection&)>;
Handler reading(Database& database, DatabaseHandler handler);
Handler writing(Database& database, DatabaseHandler handler);

}  // namespace skewscope
