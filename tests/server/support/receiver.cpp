#include "tests/server/support/receiver.h"

#include <fmt/core.h>

#include <algorithm>

namespace skewscope::test {

Receiver::Receiver(std::uint16_t port, std::deque<std::string> answers)
    : socket_(Socket::listen_on(port)), answers_(std::move(answers)) {}

std::string Receiver::url() const { return loopback_url(socket_.port()) + "/hook"; }

void Receiver::serve() {
  for (;;) {
    bool was_connected = false;
    try {
      Socket connection = socket_.accept();
      was_connected = true;
      const Message request = connection.receive();
      if (answers_.empty()) answers_.emplace_back("200 OK");
      const std::scoped_lock lock(mutex_);
      received_.push_back(request);
      connection.send(fmt::format("HTTP/1.1 {}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", answers_.front()));
      answers_.pop_front();
    } catch (const std::exception&) {
      if (!was_connected) return;  // it was shut down; otherwise a sender died
    }
  }
}

Message Receiver::at(std::size_t position) const {
  wait_until("a request", [&] {
    const std::scoped_lock lock(mutex_);
    return received_.size() > position;
  });
  const std::scoped_lock lock(mutex_);
  return received_[position];
}

std::string loopback_url(std::uint16_t port, const std::string& scheme) {
  return fmt::format("{}://127.0.0.1:{}", scheme, port);
}

std::string destination(const std::string& name, const std::string& type, const std::string& url) {
  return fmt::format("[[alerts.destinations]]\nname = '{}'\ntype = '{}'\nurl = '{}'\n", name, type, url);
}

std::vector<std::string> events_queued(const Client& service, const std::string& query) {
  std::vector<std::string> events = service.json("deliveries?" + query)["items"].texts_of("event");
  std::ranges::reverse(events);
  return events;
}

}  // namespace skewscope::test
