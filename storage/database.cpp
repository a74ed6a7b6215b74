#include "storage/database.h"

#include <fmt/core.h>

#include <chrono>
#include <span>

#include "analyzer/embedded_file.h"
#include "analyzer/error.h"

namespace skewscope {

// storage/migrations/*.sql, in order. The database's user_version counts those applied.
std::span<const EmbeddedFile> migration_files();

namespace {

constexpr std::int64_t skewscope_application_id = 0x536B6577;  // "Skew"

std::int64_t checked_schema_version(Connection& connection, const std::filesystem::path& path) {
  const std::int64_t owner = *connection.first<std::int64_t>("PRAGMA application_id");
  const std::int64_t version = *connection.first<std::int64_t>("PRAGMA user_version");
  const bool is_blank = owner == 0 && version == 0 && !connection.first<int>("SELECT 1 FROM sqlite_schema");
  if (!is_blank && (owner != skewscope_application_id || version < 0)) {
    throw Error(ErrorKind::storage, fmt::format("database {} belongs to another program", path.string()),
                "Give --db a Skewscope database or a new file");
  }
  if (version > std::ssize(migration_files())) {
    throw Error(ErrorKind::storage,
                fmt::format("database {} was written by a newer Skewscope (schema {}; this release knows {})",
                            path.string(), version, migration_files().size()),
                "Upgrade Skewscope");
  }
  return version;
}

}  // namespace

Transaction::Transaction(Connection& connection, std::string_view begin) : connection_(connection) {
  connection_.run(begin);
}

Transaction::~Transaction() {
  // After some failures SQLite has rolled back already. A rollback that fails shows at the next BEGIN.
  try {
    if (connection_.in_transaction()) connection_.run("ROLLBACK");
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

Database::Database(std::filesystem::path path) : path_(std::move(path)), writer_(path_, Connection::Mode::create) {
  std::int64_t version = checked_schema_version(writer_, path_);
  // auto_vacuum gives the space of deleted runs back to the disk; secure_delete would write it all again first.
  if (version == 0) writer_.run_script("PRAGMA auto_vacuum = FULL");
  writer_.run_script(
      "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216; PRAGMA foreign_keys = ON;"
      "PRAGMA secure_delete = FAST");
  for (const auto& [name, sql] : migration_files().subspan(static_cast<std::size_t>(version))) {
    ++version;
    const std::string script =
        fmt::format("{}\nPRAGMA application_id = {}; PRAGMA user_version = {}", sql, skewscope_application_id, version);
    write([&](Connection& connection) { connection.run_script(script); });
  }
}

std::shared_ptr<Connection> Database::borrow_reader() {
  std::unique_ptr<Connection> reader;
  if (const std::scoped_lock lock(readers_mutex_); !idle_readers_.empty()) {
    reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
  }
  if (!reader) {
    reader = std::make_unique<Connection>(path_, Connection::Mode::existing);
    reader->run_script("PRAGMA query_only = ON");
  }
  return {reader.release(), [this](Connection* returned) {
            const std::scoped_lock lock(readers_mutex_);
            idle_readers_.emplace_back(returned);
          }};
}

void Database::erase_old_pages() {
  const std::scoped_lock lock(writer_mutex_);
  writer_.run_script("PRAGMA synchronous = FULL; VACUUM");
  if (*writer_.first<bool>("PRAGMA wal_checkpoint(TRUNCATE)")) {
    throw Error(ErrorKind::storage, fmt::format("database {} cannot be upgraded while it is in use", path_.string()),
                "Stop the other program that reads it");
  }
}

std::int64_t Database::data_version() {
  const std::scoped_lock lock(observer_mutex_);
  if (!observer_) observer_.emplace(path_, Connection::Mode::existing);
  return *observer_->first<std::int64_t>("PRAGMA data_version");
}

void back_up_database(const std::filesystem::path& path, const std::filesystem::path& destination) {
  if (std::filesystem::exists(destination))
    throw Error(ErrorKind::usage, destination.string() + " exists already", "Name a new file");
  Connection source(path, Connection::Mode::existing);
  checked_schema_version(source, path);
  // Under another name until it is whole and on disk, so that an interrupted copy is never taken for a backup.
  const auto partial = std::filesystem::absolute(destination).concat(fmt::format(".{}.partial", now_ms()));
  try {
    source.run_script("PRAGMA synchronous = FULL");
    source.run("VACUUM INTO ?", partial.native());
    std::filesystem::rename(partial, destination);
  } catch (...) {
    std::error_code never_made;
    std::filesystem::remove(partial, never_made);
    throw;
  }
}

std::int64_t now_ms() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

}  // namespace skewscope
