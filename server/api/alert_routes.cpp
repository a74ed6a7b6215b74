// Incidents, the outbox, and the destinations. No reply shows a destination's address, which may be a secret.
#include <fmt/core.h>

#include "server/alerts/alerts.h"
#include "server/alerts/messages.h"
#include "server/api/replies.h"
#include "server/api/routes.h"

namespace skewscope {
namespace {

void write_incident_row(JsonWriter& json, const Incident& incident) {
  json.field("id", incident.id);
  write_incident_fields(json, incident);
  json.field("lastSeenEpoch", incident.last_seen_ms);
  json.field("resolvedEpoch", incident.resolved_ms);
  json.field("acknowledged", incident.state.acknowledged);
  json.field("mutedUntilEpoch", incident.muted_until_ms > now_ms() ? incident.muted_until_ms : std::nullopt);
}

void write_delivery_row(JsonWriter& json, const Delivery& delivery) {
  const bool waits = delivery.status == DeliveryStatus::pending && delivery.attempts > 0;
  json.field("id", delivery.id);
  json.field("alertId", delivery.alert_id);
  json.field("incidentId", delivery.incident_id);
  json.field("destination", delivery.destination);
  json.field("event", name_in(alert_event_names, delivery.event));
  json.field("subject", delivery.subject);
  json.field("status", name_in(delivery_status_names, delivery.status));
  json.field("attempts", delivery.attempts);
  json.field("error", delivery.error);
  json.field("createdEpoch", delivery.created_ms);
  json.field("nextAttemptEpoch", waits ? std::optional(delivery.next_attempt_ms) : std::nullopt);
  json.field("sentEpoch", delivery.sent_ms);
}

Incident named_incident(const Request& request, Connection& db) {
  auto incident = find_incident(db, request.path_integer("incident"));
  if (!incident) throw Error(ErrorKind::not_found, "no incident " + request.path("incident"));
  return std::move(*incident);
}

Response show_incident(const Request& request, Connection& db) {
  return json_object_response([&](JsonWriter& json) { write_incident_row(json, named_incident(request, db)); });
}

Response show_incidents(const Request& request, Connection& db) {
  constexpr std::array<std::string_view, 2> firing_names = {"resolved", "firing"};
  const Paging paging = paging_of(request);
  return page_response(
      request, list_incidents(db, request.query_choice<bool>("status", firing_names), scope_of(request), paging),
      paging, write_incident_row);
}

Response show_delivery(std::int64_t id, Connection& db, unsigned status = 200) {
  const auto delivery = find_delivery(db, id);
  if (!delivery) throw Error(ErrorKind::not_found, fmt::format("no delivery {}", id));
  return json_object_response([&](JsonWriter& json) { write_delivery_row(json, *delivery); }, status);
}

Response show_deliveries(const Request& request, Connection& db) {
  const Paging paging = paging_of(request);
  const DeliveryFilter filter{
      request.query("incident") ? std::optional(request.query_integer("incident", 0)) : std::nullopt,
      request.query("destination"), request.query_choice<DeliveryStatus>("status", delivery_status_names)};
  return page_response(request, list_deliveries(db, filter, paging), paging, write_delivery_row);
}

void write_destination_fields(JsonWriter& json, Connection& db, const Destination& destination) {
  json.field("name", destination.name);
  json.field("type", name_in(destination_type_names, destination.type));
  json.field("pipelines", destination.pipelines);
  json.field("minSeverity", name_in(severity_names, destination.min_severity));
  for (const DeliveryStatus status : {DeliveryStatus::pending, DeliveryStatus::sent, DeliveryStatus::failed}) {
    json.field(name_in(delivery_status_names, status),
               list_deliveries(db, {.destination = destination.name, .status = status}, {.limit = 0}).total);
  }
  const auto stalled = next_delivery(db, destination.name);
  json.field("error", stalled ? stalled->error : std::nullopt);
}

// POST sets it, and DELETE clears it.
void add_incident_switch(Router& router, Database& database, const std::string& name,
                         void (*change)(Incident&, const Request&, bool on)) {
  const Handler handler = writing(database, [change](const Request& request, Connection& db) {
    Incident incident = named_incident(request, db);
    change(incident, request, request.method == "POST");
    save_incident(db, incident);
    return show_incident(request, db);
  });
  for (const char* method : {"POST", "DELETE"}) router.add(method, "/api/v1/incidents/{incident}/" + name, handler);
}

}  // namespace

void add_alert_routes(Router& router, Database& database, const Alerts& alerts) {
  router.get("/api/v1/incidents", reading(database, show_incidents));
  router.get("/api/v1/incidents/{incident}", reading(database, show_incident));
  add_incident_switch(router, database, "acknowledge",
                      [](Incident& incident, const Request&, bool on) { incident.state.acknowledged = on; });
  add_incident_switch(router, database, "mute", [](Incident& incident, const Request& request, bool on) {
    constexpr std::int64_t day_s = 86'400;
    const std::int64_t seconds = request.query_integer("seconds", day_s, 1, 3650 * day_s);
    incident.muted_until_ms = on ? std::optional(now_ms() + (seconds * 1000)) : std::nullopt;
  });
  router.add("POST", "/api/v1/incidents/{incident}/close",
             writing(database, [&](const Request& request, Connection& db) {
               alerts.close_by_hand(db, named_incident(request, db));
               return show_incident(request, db);
             }));

  router.get("/api/v1/deliveries", reading(database, show_deliveries));
  router.get("/api/v1/deliveries/{delivery}", reading(database, [](const Request& request, Connection& db) {
               return show_delivery(request.path_integer("delivery"), db);
             }));
  router.get("/api/v1/destinations", reading(database, [&](const Request&, Connection& db) {
               return json_object_response([&](JsonWriter& json) {
                 json.objects("items", alerts.settings().destinations,
                              [&](const Destination& destination) { write_destination_fields(json, db, destination); });
               });
             }));
  router.add("POST", "/api/v1/destinations/{name}/test", writing(database, [&](const Request& request, Connection& db) {
               const Destination* destination = alerts.settings().find(request.path("name"));
               if (destination == nullptr) throw Error(ErrorKind::not_found, "no destination " + request.path("name"));
               return show_delivery(alerts.queue_test(db, *destination), db, 202);
             }));
}

}  // namespace skewscope
