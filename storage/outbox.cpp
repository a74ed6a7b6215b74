#include "storage/outbox.h"

#include <fmt/core.h>

#include <algorithm>

namespace skewscope {
namespace {

std::string select_deliveries(std::string_view clauses) {
  return fmt::format(
      "SELECT delivery_id, alert_id, incident_id, destination, event, subject, body, status, attempts, next_attempt_ms,"
      " error, created_ms, sent_ms FROM deliveries {}",
      clauses);
}

Delivery read_delivery_row(Rows& rows) {
  Delivery row;
  rows.into(row.id, row.alert_id, row.incident_id, row.destination, row.event, row.subject, row.body, row.status,
            row.attempts, row.next_attempt_ms, row.error, row.created_ms, row.sent_ms);
  return row;
}

}  // namespace

std::int64_t add_delivery(Connection& db, const Delivery& delivery) {
  db.run(
      "INSERT INTO deliveries (alert_id, incident_id, destination, event, subject, body, created_ms)"
      " VALUES (?, ?, ?, ?, ?, ?, ?)",
      delivery.alert_id, delivery.incident_id, delivery.destination, delivery.event, delivery.subject, delivery.body,
      delivery.created_ms);
  return db.last_inserted_id();
}

void save_attempt(Connection& db, const Delivery& delivery) {
  db.run(
      "UPDATE deliveries SET status = ?, attempts = ?, next_attempt_ms = ?, error = ?, sent_ms = ?"
      " WHERE delivery_id = ?",
      delivery.status, delivery.attempts, delivery.next_attempt_ms, delivery.error, delivery.sent_ms, delivery.id);
}

std::optional<Delivery> next_delivery(Connection& db, std::string_view destination) {
  const auto test = db.first<std::int64_t>(
      "SELECT min(delivery_id) FROM deliveries INDEXED BY deliveries_by_incident"
      " WHERE incident_id IS NULL AND destination = ? AND status = ? AND event = ?",
      destination, DeliveryStatus::pending, AlertEvent::test);
  if (test) return find_delivery(db, *test);
  return first_of(db.query(select_deliveries("WHERE destination = ? AND status = ? ORDER BY delivery_id LIMIT 1"),
                           destination, DeliveryStatus::pending),
                  read_delivery_row);
}

void retry_now(Connection& db, std::string_view destination) {
  db.run("UPDATE deliveries SET next_attempt_ms = ?1 WHERE destination = ?2 AND status = ?3 AND next_attempt_ms > ?1",
         now_ms(), destination, DeliveryStatus::pending);
}

std::optional<Delivery> last_told_firing(Connection& db, std::int64_t incident_id, std::string_view destination) {
  auto last =
      first_of(db.query(select_deliveries("WHERE incident_id = ? AND destination = ?"
                                          " AND (status != ? OR event IN (?, ?)) ORDER BY delivery_id DESC LIMIT 1"),
                        incident_id, destination, DeliveryStatus::failed, AlertEvent::recovery, AlertEvent::closed),
               read_delivery_row);
  return last && !is_an_end(last->event) ? last : std::nullopt;
}

std::vector<Delivery> last_sent_of_firing(Connection& db, std::string_view destination) {
  return collect(db.query(select_deliveries("WHERE event NOT IN (?, ?) AND delivery_id IN (SELECT max(delivery_id)"
                                            " FROM incidents JOIN deliveries USING (incident_id)"
                                            " WHERE firing AND destination = ? AND status = ? GROUP BY incident_id)"),
                          AlertEvent::recovery, AlertEvent::closed, destination, DeliveryStatus::sent),
                 read_delivery_row);
}

void keep_only_destinations(Connection& db, const std::vector<std::string>& destinations) {
  for (const std::string& waiting :
       collect(db.query("SELECT DISTINCT destination FROM deliveries WHERE status = ?", DeliveryStatus::pending),
               only_column<std::string>)) {
    if (std::ranges::count(destinations, waiting) > 0) continue;
    db.run(
        "UPDATE deliveries SET status = ?, error = 'the destination is no longer in the settings'"
        " WHERE destination = ? AND status = ?",
        DeliveryStatus::failed, waiting, DeliveryStatus::pending);
  }
}

Page<Delivery> list_deliveries(Connection& db, const DeliveryFilter& filter, Paging paging) {
  const std::string where =
      "WHERE (?1 IS NULL OR incident_id = ?1) AND (?2 IS NULL OR destination = ?2) AND (?3 IS NULL OR status = ?3)";
  return {*db.first<std::int64_t>("SELECT count(*) FROM deliveries " + where, filter.incident_id, filter.destination,
                                  filter.status),
          collect(db.query(select_deliveries(where + " ORDER BY delivery_id DESC LIMIT ?4 OFFSET ?5"),
                           filter.incident_id, filter.destination, filter.status, paging.limit, paging.offset),
                  read_delivery_row)};
}

std::optional<Delivery> find_delivery(Connection& db, std::int64_t id) {
  return first_of(db.query(select_deliveries("WHERE delivery_id = ?"), id), read_delivery_row);
}

}  // namespace skewscope
