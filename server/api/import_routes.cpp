// Uploads, the list of imports, and the state of the watched sources.
#include <fmt/core.h>

#include "analyzer/model/units.h"
#include "server/api/replies.h"
#include "server/api/routes.h"
#include "server/ingest/importer.h"
#include "server/ingest/watch.h"

namespace skewscope {
namespace {

void write_import_fields(JsonWriter& json, const Import& import, const Importer& importer) {
  json.field("id", import.id);
  json.field("name", import.source.name);
  json.field("source", import.source.watch ? "watch" : "upload");
  json.field("status", name_in(import_status_names, import.status));
  json.objects("applications", import.result.applications, [&](const ImportedApplication& app) {
    write_run_name(json, app.run);
    json.field("name", app.name);
    json.field("alreadyKnown", app.already_known);
    json.field("deleted", app.deleted);
  });
  json.field("error", import.result.error);
  json.objects("refusals", import.result.refusals, [&](const ImportRefusal& refusal) {
    json.field("name", refusal.name);
    json.field("message", refusal.message);
  });
  json.field("bytes", import.source.bytes);
  json.field("bytesRead", importer.bytes_read(import));
  json.field("createdEpoch", import.created_ms);
  json.field("finishedEpoch", import.finished_ms);
}

Response show_import(std::int64_t id, Database& database, const Importer& importer) {
  const auto import = database.read([&](Connection& db) { return find_import(db, id); });
  if (!import) throw Error(ErrorKind::not_found, fmt::format("no import {}", id));
  return json_object_response([&](JsonWriter& json) { write_import_fields(json, *import, importer); });
}

// Its sender may be a script that nobody watches, so it is listed with the other refusals.
void note_too_large(Database& database, const ImportSource& source, std::int64_t max_bytes) {
  const ImportResult result{
      .error = fmt::format("{} is larger than the {} that an upload may have. Compress it, or raise limits.upload_mib",
                           source.name, human_bytes(static_cast<double>(max_bytes)))};
  database.write([&](Connection& db) { finish_import(db, *queue_import(db, source), result, 0); });
}

Exchange begin_upload(const Request& request, Database& database, UploadFolder& uploads, Importer& importer) {
  if (request.header("content-type").starts_with("multipart/")) {
    return Exchange::reply(
        error_response(415, "send the file's bytes as the body, not as a form: curl --data-binary @FILE"));
  }
  if (uploads.is_full()) {
    return Exchange::reply(error_response(
        429, fmt::format("{} uploads are waiting, which is the limit. Try again soon", uploads.limits().max_queued)));
  }
  const std::int64_t announced_bytes = request.content_length.value_or(0);
  if (announced_bytes <= uploads.limits().max_bytes) uploads.require_room(announced_bytes);

  constexpr std::size_t max_name_bytes = 255;
  const bool backfill = request.query_boolean("backfill", false);
  const auto upload = std::make_shared<Upload>(uploads);
  const std::string name = first_line(request.query("name").value_or("upload"), max_name_bytes);
  auto accept = [&, upload, backfill, name] {
    const std::int64_t id = upload->queue(name, backfill);
    importer.wake();
    Response response = show_import(id, database, importer);
    response.status = 202;
    response.headers.emplace_back("Location", fmt::format("imports/{}", id));
    return response;
  };
  const std::int64_t max_bytes = uploads.limits().max_bytes;
  return {.respond = std::move(accept),
          .on_body = [upload](std::string_view piece) { upload->append(piece); },
          .max_body_bytes = max_bytes,
          .on_too_large =
              [&database, name, announced_bytes, max_bytes] {
                note_too_large(database, {.name = name, .bytes = announced_bytes, .modified_ms = now_ms()}, max_bytes);
              }};
}

void write_watch_fields(JsonWriter& json, const Watch& watch, Database& database) {
  const WatchState state = watch.state();
  const auto [queued, running, done, failed] =
      database.read([&](Connection& db) { return count_imports(db, watch.address()); });
  std::string_view word = queued + running > 0 ? "importing" : "watching";
  if (!state.last_scan_ms) word = "scanning";
  json.field("path", valid_utf8(watch.address()));
  json.field("state", state.error ? "error" : word);
  json.field("error", state.error);
  json.field("lastScanEpoch", state.last_scan_ms);
  json.field("lastScanMs", state.scan_took_ms);
  json.field("logs", done);
  json.field("waiting", queued + running);
  json.field("refused", failed);
}

}  // namespace

void add_import_routes(Router& router, Database& database, UploadFolder& uploads, Importer& importer) {
  router.add_streaming("POST", "/api/v1/imports",
                       [&](const Request& request) { return begin_upload(request, database, uploads, importer); });
  router.get("/api/v1/imports/{import}",
             [&](const Request& request) { return show_import(request.path_integer("import"), database, importer); });
  router.get("/api/v1/imports", [&](const Request& request) {
    const Paging paging = paging_of(request);
    const auto status = request.query_choice<ImportStatus>("status", import_status_names);
    const bool refused = request.query_boolean("refused", false);
    return page_response(
        request, database.read([&](Connection& db) { return list_imports(db, status, refused, paging); }), paging,
        [&](JsonWriter& json, const Import& import) { write_import_fields(json, import, importer); });
  });
}

void add_watch_routes(Router& router, Database& database, const std::list<Watch>& watches) {
  router.get("/api/v1/watches", [&](const Request&) {
    return json_object_response([&](JsonWriter& json) {
      json.objects("items", watches, [&](const Watch& watch) { write_watch_fields(json, watch, database); });
    });
  });
}

}  // namespace skewscope
