#include "analyzer/model/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace skewscope {

unsigned available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return std::max(1U, std::thread::hardware_concurrency());
  return static_cast<unsigned>(CPU_COUNT(&allowed));
}

void for_each_index(std::size_t count, std::size_t tasks, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t at = next++; at < count; at = next++) work(at);
  };
  const std::size_t wanted = std::min(count, 1 + (tasks / tasks_worth_a_thread));
  std::vector<std::future<void>> helpers(wanted > 1 ? std::min<std::size_t>(wanted, available_cores()) - 1 : 0);
  for (auto& helper : helpers) helper = std::async(std::launch::async, take_turns);
  take_turns();
  for (auto& helper : helpers) helper.get();
}

}  // namespace skewscope
