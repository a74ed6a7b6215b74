// One alert in each destination's format. Text from logs stays text in all of them.
#pragma once

#include "analyzer/report/json_writer.h"
#include "server/alerts/destination.h"
#include "storage/incidents.h"
#include "storage/outbox.h"

namespace skewscope {

struct Alert {
  std::string id;
  AlertEvent event = AlertEvent::onset;
  std::int64_t time_ms = 0;
  Incident incident;
  std::string service_url;
  std::string told_body;  // of the destination's last message about the incident, if that said it fires
};

Delivery delivery_for(const Alert& alert, const Destination& destination);

// The fields that the webhook and the REST API share.
void write_incident_fields(JsonWriter& json, const Incident& incident);

// Any text as the value of a mail header, which nothing in it can end (RFC 2047).
std::string mail_header_text(std::string_view text);

}  // namespace skewscope
