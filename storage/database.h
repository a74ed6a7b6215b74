// The database file: created and migrated on opening, with one writer and any number of readers.
#pragma once

#include <mutex>

#include "analyzer/report/paging.h"
#include "storage/sqlite.h"

namespace skewscope {

// One page of a list, and the length of the whole list.
template <class Item>
struct Page {
  std::int64_t total = 0;
  std::vector<Item> items;

  // The same page, with each item replaced by what complete() makes of it.
  template <class Complete>
  auto with_items(const Complete& complete) const {
    Page<std::invoke_result_t<Complete, const Item&>> page{total};
    for (const Item& item : items) page.items.push_back(complete(item));
    return page;
  }
};

// Either kind of commit survives a killed process. Only a synced one is sure to survive a power cut.
enum class Commit : std::uint8_t { synced, unsynced };

// Rolls back unless committed.
class Transaction {
 public:
  Transaction(Connection& connection, std::string_view begin);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  template <class Work>
  auto commit_after(const Work& work) {
    if constexpr (std::is_void_v<decltype(work(connection_))>) {
      work(connection_);
      connection_.run("COMMIT");
    } else {
      auto result = work(connection_);
      connection_.run("COMMIT");
      return result;
    }
  }

 private:
  Connection& connection_;
};

class Database {
 public:
  // Throws, and changes nothing, when the file is another program's or a newer release's.
  explicit Database(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }

  // The work sees one snapshot, and never waits for the writer.
  template <class Work>
  auto read(const Work& work) {
    const std::shared_ptr<Connection> reader = borrow_reader();
    return Transaction(*reader, "BEGIN").commit_after(work);
  }

  // The work is one transaction: all of it is kept, or none if it throws.
  template <class Work>
  auto write(const Work& work, Commit commit = Commit::synced) {
    const std::scoped_lock lock(writer_mutex_);
    writer_.run_script(commit == Commit::synced ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    return Transaction(writer_, "BEGIN IMMEDIATE").commit_after(work);
  }

  // Writes the file afresh and empties its write-ahead log, so that nothing deleted or replaced can be read from
  // either.
  void erase_old_pages();

  // Differs from the last answer whenever any process has committed a change since.
  std::int64_t data_version();

 private:
  std::shared_ptr<Connection> borrow_reader();

  std::filesystem::path path_;
  std::mutex writer_mutex_;
  Connection writer_;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;
  std::mutex observer_mutex_;
  std::optional<Connection> observer_;  // each connection counts changes in its own way
};

// Writes a consistent copy to a new file, without stopping a service that is using the database.
void back_up_database(const std::filesystem::path& path, const std::filesystem::path& destination);

// The time of day, as the database records it: milliseconds since the epoch.
std::int64_t now_ms();

}  // namespace skewscope
