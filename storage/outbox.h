// The outbox: messages for the alerts' destinations, and how sending each one went.
#pragma once

#include <array>

#include "storage/database.h"

namespace skewscope {

enum class AlertEvent : std::uint8_t { onset, worsening, update, recovery, test, closed };
enum class DeliveryStatus : std::uint8_t { pending, sent, failed };

constexpr std::array<std::string_view, 6> alert_event_names = {"onset",    "worsening", "update",
                                                               "recovery", "test",      "closed"};
constexpr std::array<std::string_view, 3> delivery_status_names = {"pending", "sent", "failed"};

constexpr bool is_an_end(AlertEvent event) { return event == AlertEvent::recovery || event == AlertEvent::closed; }

struct Delivery {
  std::int64_t id = 0;
  std::string alert_id;  // the same on every attempt, so that a receiver can drop repeats
  std::optional<std::int64_t> incident_id;
  std::string destination;
  AlertEvent event = AlertEvent::onset;
  std::string subject;
  std::string body;
  DeliveryStatus status = DeliveryStatus::pending;
  std::int64_t attempts = 0;
  std::int64_t next_attempt_ms = 0;
  std::optional<std::string> error;  // of the last attempt
  std::int64_t created_ms = 0;
  std::optional<std::int64_t> sent_ms;
};

std::int64_t add_delivery(Connection& db, const Delivery& delivery);
void save_attempt(Connection& db, const Delivery& delivery);

// The oldest, due or not: a recovery must not overtake its onset. Only a test goes first.
std::optional<Delivery> next_delivery(Connection& db, std::string_view destination);

// Ends the pause before the next attempt.
void retry_now(Connection& db, std::string_view destination);

// The last word to this destination, sent or still to be, if it is that the incident is firing.
std::optional<Delivery> last_told_firing(Connection& db, std::int64_t incident_id, std::string_view destination);

// For each incident that is firing, the last message sent to this destination.
std::vector<Delivery> last_sent_of_firing(Connection& db, std::string_view destination);

// Fails what is pending for any other destination.
void keep_only_destinations(Connection& db, const std::vector<std::string>& destinations);

struct DeliveryFilter {
  std::optional<std::int64_t> incident_id;
  std::optional<std::string> destination;
  std::optional<DeliveryStatus> status;
};

// The newest first.
Page<Delivery> list_deliveries(Connection& db, const DeliveryFilter& filter, Paging paging);
std::optional<Delivery> find_delivery(Connection& db, std::int64_t id);

}  // namespace skewscope
