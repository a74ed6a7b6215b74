// There is no reader thread and no builder thread. Each worker reads a chunk under a lock, parses it while it
// is still in cache, and then consumes whatever is next in order, unless another worker is already doing so.
#include "analyzer/eventlog/parallel_parse.h"

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

namespace skewscope {
namespace {

// Reading a chunk from the page cache takes less time than it takes to put a thread to sleep and wake it.
std::unique_lock<std::mutex> lock_after_spinning(std::mutex& mutex) {
  std::unique_lock lock(mutex, std::try_to_lock);
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::microseconds(60);
  while (!lock && !lock.try_lock()) {
    if (std::chrono::steady_clock::now() > give_up) lock.lock();
  }
  return lock;
}

class OrderedWork {
 public:
  OrderedWork(LineChunker& chunker, unsigned threads, const std::function<void(ChunkResult&)>& consume)
      : chunker_(chunker), consume_(consume), max_waiting_(std::size_t{threads} * 48) {}

  // Works until the log ends. Calls on_more() once it is known to be longer than one chunk.
  void work(const std::function<void()>& on_more = {}) noexcept {
    try {
      ChunkParser parser;
      ChunkBuffer buffer;
      while (true) {
        std::optional<ParsedChunk> parsed = wait_for_room();
        if (!parsed) return;
        std::unique_lock reading = lock_after_spinning(read_mutex_);
        if (read_failed_ || chunker_.at_end()) return;
        read_failed_ = true;
        Chunk chunk = chunker_.next(buffer);
        read_failed_ = false;
        const std::size_t sequence = chunks_read_++;
        const bool was_last = chunker_.at_end();
        reading.unlock();
        if (sequence == 0 && !was_last) on_more();

        parser.parse(chunk.text, *parsed);
        deliver(sequence, {*std::move(parsed), chunk.part, std::ssize(chunk.text), std::move(chunk.damage)});
        if (was_last) return;
      }
    } catch (...) {
      const std::lock_guard lock(order_mutex_);
      if (!error_) error_ = std::current_exception();
      room_.notify_all();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  // Gives an empty chunk to parse into, or nothing after an error.
  std::optional<ParsedChunk> wait_for_room() {
    // A chunk is as long as its longest line, so their number alone does not bound memory.
    constexpr std::int64_t max_waiting_bytes = std::int64_t{128} << 20;
    std::unique_lock lock(order_mutex_);
    room_.wait(lock, [&] { return error_ || (waiting_.size() < max_waiting_ && waiting_bytes_ < max_waiting_bytes); });
    if (error_) return std::nullopt;
    if (spare_.empty()) return ParsedChunk();
    ParsedChunk last_used = std::move(spare_.back());
    spare_.pop_back();
    return last_used;
  }

  void deliver(std::size_t sequence, ChunkResult result) {
    std::unique_lock lock(order_mutex_);
    waiting_bytes_ += result.text_bytes;
    waiting_.emplace(sequence, std::move(result));
    // While a chunk is being consumed, next_in_order_ is absent from waiting_, which keeps the others out.
    while (!error_ && !waiting_.empty() && waiting_.begin()->first == next_in_order_) {
      auto next = waiting_.extract(waiting_.begin());
      waiting_bytes_ -= next.mapped().text_bytes;
      lock.unlock();
      consume_(next.mapped());
      next.mapped().parsed.clear();
      lock.lock();
      spare_.push_back(std::move(next.mapped().parsed));
      ++next_in_order_;
      room_.notify_all();
    }
  }

  LineChunker& chunker_;
  const std::function<void(ChunkResult&)>& consume_;
  std::size_t max_waiting_;

  std::mutex read_mutex_;
  std::size_t chunks_read_ = 0;
  bool read_failed_ = false;

  std::mutex order_mutex_;
  std::condition_variable room_;
  std::map<std::size_t, ChunkResult> waiting_;
  // Freed instead, a backlog's memory would go back to the system, only to be faulted in again.
  std::vector<ParsedChunk> spare_;
  std::int64_t waiting_bytes_ = 0;
  std::size_t next_in_order_ = 0;
  std::exception_ptr error_;
};

}  // namespace

void parse_in_order(LineChunker& chunker, unsigned threads, const std::function<void(ChunkResult&)>& consume) {
  OrderedWork work(chunker, threads, consume);
  std::vector<std::jthread> helpers;
  // A log of one chunk is not worth a thread.
  work.work([&] {
    for (unsigned started = 1; started < threads; ++started) helpers.emplace_back([&] { work.work(); });
  });
  helpers.clear();
  work.rethrow();
}

}  // namespace skewscope
