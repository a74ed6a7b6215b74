// One attempt to hand a message to a destination, by HTTP or SMTP.
#pragma once

#include <stop_token>

#include "server/alerts/destination.h"
#include "storage/outbox.h"

namespace skewscope {

struct Attempt {
  std::optional<std::string> error;  // nothing when it was accepted; never holds the address's path or a credential
  bool refused = false;              // the receiver understood and said no, so repeating it is unlikely to help
  std::int64_t retry_after_ms = 0;
};

Attempt send_message(const Destination& destination, const Delivery& delivery, const std::stop_token& stop);

}  // namespace skewscope
