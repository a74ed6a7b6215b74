// What Skewscope's own resources have in common: how a run is named, and handlers that use the database.
#pragma once

#include "analyzer/model/text.h"
#include "server/api/lists.h"
#include "server/http/router.h"
#include "storage/runs.h"

namespace skewscope {

inline void write_run_name(JsonWriter& json, const RunName& run) {
  json.field("id", run.app_id);
  json.field("attemptId", unless_empty(run.attempt_id));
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

// For a reply that follows from the database and the request's target alone. It is kept until the database changes.
Handler reading_once(Database& database, DatabaseHandler handler);

}  // namespace skewscope
