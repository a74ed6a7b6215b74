// The one exception type: an operation that cannot continue, with a next step for the user.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace skewscope {

enum class ErrorKind : std::uint8_t {
  usage,       // the request or the settings are wrong
  not_found,   // no such file, run or resource
  not_a_log,   // readable, but not a Spark event log
  unreadable,  // the bytes cannot be had
  over_limit,  // past a limit stated in docs/logs.md
  storage,     // the database or its disk failed
  cancelled,   // the process is stopping
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::string hint = {})
      : std::runtime_error(message), kind_(kind), hint_(std::move(hint)) {}

  ErrorKind kind() const { return kind_; }
  const std::string& hint() const { return hint_; }

  // The message and its hint, as one line for people.
  std::string sentence() const { return hint_.empty() ? what() : what() + (". " + hint_); }

 private:
  ErrorKind kind_;
  std::string hint_;
};

}  // namespace skewscope
