// A background thread that repeats one step, and outlives that step's failures.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace skewscope {

class Worker {
 public:
  // The step returns whether there is more to do at once. If not, the thread rests until woken, or for the interval.
  using Step = std::function<bool(const std::stop_token&)>;

  // Requests and alerts go first when the cores are busy with a backlog.
  enum class Priority : std::uint8_t { backlog, urgent };

  Worker(std::string name, std::chrono::milliseconds interval, Step step, Priority priority = Priority::backlog);

  void wake();

 private:
  void repeat(const std::stop_token& stop);

  std::string name_;
  std::chrono::milliseconds interval_;
  Step step_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool woken_ = false;
  std::jthread thread_;
};

// For people: with its hint, if it is one of ours.
std::string sentence_of(const std::exception& error);

}  // namespace skewscope
