// Empties one destination's outbox, in order and at least once. Each has a thread, so none waits for another.
#pragma once

#include "server/alerts/transport.h"
#include "server/worker.h"

namespace skewscope {

class Sender {
 public:
  Sender(Database& database, Destination destination);

 private:
  bool step(const std::stop_token& stop);
  void record_last_attempt();
  void remind_alertmanager(const std::stop_token& stop);

  Database& database_;
  Destination destination_;
  std::optional<Delivery> unrecorded_;
  std::int64_t next_reminder_ms_ = 0;
  Worker worker_;
};

// Counts the attempt, and decides whether and when there is another.
void record_attempt(Delivery& delivery, const Attempt& attempt, std::int64_t time_ms);

}  // namespace skewscope
