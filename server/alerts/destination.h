// Where alerts go, and when they are raised. Only the operator sets these: no request or log can.
#pragma once

#include <chrono>

#include "analyzer/diagnosis/finding.h"

namespace skewscope {

enum class DestinationType : std::uint8_t { webhook, slack, alertmanager, email };

constexpr std::array<std::string_view, 4> destination_type_names = {"webhook", "slack", "alertmanager", "email"};

struct Destination {
  std::string name;
  DestinationType type = DestinationType::webhook;
  std::string url;                     // may hold a secret, so it is never shown or logged
  std::vector<std::string> pipelines;  // shell patterns; none takes every pipeline
  Severity min_severity = Severity::warning;

  std::string token;  // sent as a bearer token
  std::string username;
  std::string password;

  std::string from;
  std::vector<std::string> to;
  bool allow_plain_smtp = false;  // to a host that is not this one

  bool takes(const std::string& pipeline, Severity severity) const;
};

struct AlertSettings {
  std::vector<Destination> destinations;
  // A stranded stage is to be announced within 30 s, polling and sending included.
  std::chrono::milliseconds stuck_after = std::chrono::seconds(20);
  // A log is silent while one task runs, and stages are known to be stuck for hours.
  std::chrono::milliseconds abandoned_after = std::chrono::hours(6);
  // With 200 partitions, such a key's task gets 20 times an even share.
  double hot_key_share = 0.1;

  // Throws when it is incomplete, or its name is taken.
  void add(Destination destination);
  const Destination* find(std::string_view name) const;
};

}  // namespace skewscope
