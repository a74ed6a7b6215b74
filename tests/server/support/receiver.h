// An HTTP server on loopback that keeps what is posted to it.
#pragma once

#include <deque>
#include <mutex>
#include <thread>

#include "tests/server/support/client.h"

namespace skewscope::test {

class Receiver {
 public:
  // It answers with these first, such as "503 Busy\r\nRetry-After: 2", and from then on with 200.
  explicit Receiver(std::uint16_t port = 0, std::deque<std::string> answers = {});
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;
  ~Receiver() { socket_.shut_down(); }

  std::string url() const;

  // Waits for the request at that position.
  Message at(std::size_t position) const;

 private:
  void serve();

  Socket socket_;
  std::deque<std::string> answers_;
  mutable std::mutex mutex_;
  std::vector<Message> received_;
  std::jthread thread_{[this] { serve(); }};
};

std::string loopback_url(std::uint16_t port, const std::string& scheme = "http");

// Settings for one destination. More of its keys may follow.
std::string destination(const std::string& name, const std::string& type, const std::string& url);

// The events of the deliveries, the oldest first.
std::vector<std::string> events_queued(const Client& service, const std::string& query = {});

}  // namespace skewscope::test
