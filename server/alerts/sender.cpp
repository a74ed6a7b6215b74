#include "server/alerts/sender.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/log.h"

namespace skewscope {

void record_attempt(Delivery& delivery, const Attempt& attempt, std::int64_t time_ms) {
  ++delivery.attempts;
  delivery.error = attempt.error;
  if (!attempt.error) {
    delivery.status = DeliveryStatus::sent;
    delivery.sent_ms = time_ms;
    return;
  }
  // A receiver that is being deployed may refuse for a minute. One that is down may be so for a weekend.
  constexpr std::int64_t max_refusals = 7;
  constexpr std::int64_t max_age_ms = std::int64_t{3} * 24 * 3600 * 1000;
  constexpr std::int64_t max_pause_ms = 300'000;
  if (delivery.event == AlertEvent::test || (attempt.refused && delivery.attempts >= max_refusals) ||
      time_ms - delivery.created_ms > max_age_ms)
    delivery.status = DeliveryStatus::failed;
  const std::int64_t pause_ms =
      std::min(std::int64_t{500} << std::min<std::int64_t>(delivery.attempts, 10), max_pause_ms);
  delivery.next_attempt_ms = time_ms + std::max(pause_ms, attempt.retry_after_ms);
}

Sender::Sender(Database& database, Destination destination)
    : database_(database),
      destination_(std::move(destination)),
      worker_(
          "alerts for " + destination_.name, std::chrono::milliseconds(200),
          [this](const std::stop_token& stop) { return step(stop); }, Worker::Priority::urgent) {}

bool Sender::step(const std::stop_token& stop) {
  record_last_attempt();
  auto delivery = database_.read([&](Connection& db) { return next_delivery(db, destination_.name); });
  if (!delivery && destination_.type == DestinationType::alertmanager) remind_alertmanager(stop);
  if (!delivery || delivery->next_attempt_ms > now_ms()) return false;

  const Attempt attempt = send_message(destination_, *delivery, stop);
  if (attempt.error && stop.stop_requested()) return false;
  record_attempt(*delivery, attempt, now_ms());
  unrecorded_ = std::move(delivery);
  record_last_attempt();
  if (attempt.error)
    log_warning(fmt::format("an alert for {} was not delivered: {}", destination_.name, *attempt.error));
  return true;
}

// Nothing more is sent while this fails, or a full disk would repeat one message without end.
void Sender::record_last_attempt() {
  if (unrecorded_) database_.write([&](Connection& db) { save_attempt(db, *unrecorded_); });
  unrecorded_.reset();
}

// Alertmanager forgets an alert that is not repeated, after five minutes by default, and when it restarts.
void Sender::remind_alertmanager(const std::stop_token& stop) {
  if (now_ms() < next_reminder_ms_) return;
  next_reminder_ms_ = now_ms() + 60'000;
  for (const Delivery& sent :
       database_.read([&](Connection& db) { return last_sent_of_firing(db, destination_.name); })) {
    if (send_message(destination_, sent, stop).error) return;
  }
}

}  // namespace skewscope
