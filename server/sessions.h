// The browsers that are signed in. Sessions are held in memory, so a restart ends them all.
#pragma once

#include <cstdint>
#include <list>
#include <mutex>
#include <string>
#include <string_view>

namespace skewscope {

enum class Right : std::uint8_t { none, read, write };

class Sessions {
 public:
  // Of each right. Past it the least recently used ends, so that signing in again and again cannot fill the memory.
  static constexpr std::size_t max_sessions = 1000;

  // Gives the secret that a browser's cookie is to hold.
  std::string open(Right right);
  Right right_of(std::string_view secret);
  void end(std::string_view secret);
  void end_all();

 private:
  struct Session {
    std::string secret;
    Right right = Right::none;
  };

  std::list<Session>::iterator find(std::string_view secret);

  std::mutex mutex_;
  std::list<Session> sessions_;  // the most recently used first
};

// The time taken depends on the secret's length alone, and not on how much of it was guessed.
bool equals_secret(std::string_view guess, std::string_view secret);

// 32 hexadecimal digits that nobody can guess.
std::string random_id();

}  // namespace skewscope
