// Spreading independent pieces of work over the cores.
#pragma once

#include <cstddef>
#include <functional>

namespace skewscope {

unsigned available_cores();

// Below this many tasks, a pass over them takes less time than starting a thread.
constexpr std::size_t tasks_worth_a_thread = 20'000;
// Describing one stage costs about as much as a pass over this many.
constexpr std::size_t tasks_like_a_stage = 100;

// Calls work(0) to work(count - 1) in any order, on several threads if they cover enough tasks.
void for_each_index(std::size_t count, std::size_t tasks, const std::function<void(std::size_t)>& work);

}  // namespace skewscope
