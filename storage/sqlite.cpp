#include "storage/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <array>
#include <cctype>
#include <cstring>

#include "analyzer/error.h"

namespace skewscope {
namespace {

std::string hint_for_sqlite_code(int code) {
  switch (code) {
    case SQLITE_FULL:
      return "Free some space on its disk";
    case SQLITE_BUSY:
      return "Another program is writing to it";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
      return "The file and its folder must be writable by this user";
    case SQLITE_NOTADB:
      return "Give --db a Skewscope database or a new file";
    case SQLITE_CORRUPT:
      return "Restore it from a backup, or give --db a new file and import the logs again";
    default:
      return {};
  }
}

void require_sqlite_ok(sqlite3* handle, int code) {
  if (code == SQLITE_OK) return;
  const char* path = sqlite3_db_filename(handle, "main");
  if (code == SQLITE_TOOBIG)
    throw Error(ErrorKind::over_limit, "is too large to store: a run may take 1 GB, compressed");
  throw Error(ErrorKind::storage, fmt::format("database {}: {}", path != nullptr ? path : "", sqlite3_errmsg(handle)),
              hint_for_sqlite_code(code));
}

void require_sqlite_ok(sqlite3_stmt* statement, int code) { require_sqlite_ok(sqlite3_db_handle(statement), code); }

void release_statement(sqlite3_stmt* statement) {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

// Jumps between the places where the first letter is, which strcasestr() does not.
bool contains_in_any_case(const char* text, std::string_view part) {
  if (part.empty()) return true;
  const auto first = static_cast<unsigned char>(part.front());
  const std::array<char, 3> starts = {static_cast<char>(std::tolower(first)), static_cast<char>(std::toupper(first))};
  for (; (text = std::strpbrk(text, starts.data())) != nullptr; ++text) {
    if (::strncasecmp(text, part.data(), part.size()) == 0) return true;
  }
  return false;
}

// any_contains(part, text...), in any case of ASCII letters. LIKE and instr() go byte by byte, at a fifth of the speed.
void any_contains(sqlite3_context* context, int count, sqlite3_value** arguments) {
  const auto text_at = [&](int at) { return reinterpret_cast<const char*>(sqlite3_value_text(arguments[at])); };
  const char* part = text_at(0);
  bool found = false;
  for (int at = 1; at < count && part != nullptr && !found; ++at) {
    const char* text = text_at(at);
    found = text != nullptr && contains_in_any_case(text, part);
  }
  sqlite3_result_int(context, found ? 1 : 0);
}

// SQLite binds a null pointer as NULL, whatever the length.
const char* never_null(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

Rows::Rows(sqlite3_stmt* statement) : statement_(statement, &release_statement) {}

bool Rows::next() {
  column_ = 0;
  const int code = sqlite3_step(statement_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) require_sqlite_ok(statement_.get(), code);
  return code == SQLITE_ROW;
}

void Rows::bind(std::string_view text) {
  require_sqlite_ok(statement_.get(), sqlite3_bind_text64(statement_.get(), ++bound_, never_null(text), text.size(),
                                                          SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Rows::bind(Blob blob) {
  require_sqlite_ok(statement_.get(), sqlite3_bind_blob64(statement_.get(), ++bound_, never_null(blob.bytes),
                                                          blob.bytes.size(), SQLITE_TRANSIENT));
}

void Rows::bind(double number) {
  require_sqlite_ok(statement_.get(), sqlite3_bind_double(statement_.get(), ++bound_, number));
}

void Rows::bind(const std::vector<SqlValue>& values) {
  for (const SqlValue& value : values) std::visit([this](const auto& one) { bind(one); }, value);
}

void Rows::bind(std::nullopt_t /*none*/) {
  require_sqlite_ok(statement_.get(), sqlite3_bind_null(statement_.get(), ++bound_));
}

void Rows::bind_integer(std::int64_t number) {
  require_sqlite_ok(statement_.get(), sqlite3_bind_int64(statement_.get(), ++bound_, number));
}

void Rows::read(std::string& bytes) {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column_));
  bytes.assign(start, start + sqlite3_column_bytes(statement_.get(), column_++));
}

void Rows::read(double& number) { number = sqlite3_column_double(statement_.get(), column_++); }

std::int64_t Rows::read_integer() { return sqlite3_column_int64(statement_.get(), column_++); }

bool Rows::skip_null() {
  if (sqlite3_column_type(statement_.get(), column_) != SQLITE_NULL) return false;
  ++column_;
  return true;
}

Connection::Connection(const std::filesystem::path& path, Mode mode) : handle_(nullptr, &sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  // An absolute path is never taken for ":memory:" or a URI.
  const int code = sqlite3_open_v2(
      std::filesystem::absolute(path).c_str(), &opened,
      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (mode == Mode::create ? SQLITE_OPEN_CREATE : 0), nullptr);
  handle_.reset(opened);
  if (code != SQLITE_OK) {
    throw Error(ErrorKind::storage, fmt::format("database {}: {}", path.string(), sqlite3_errstr(code)),
                hint_for_sqlite_code(code));
  }
  constexpr int busy_timeout_ms = 5000;
  sqlite3_busy_timeout(opened, busy_timeout_ms);
  require_sqlite_ok(opened, sqlite3_create_function(opened, "any_contains", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                                    nullptr, any_contains, nullptr, nullptr));
}

void Connection::run_script(const std::string& sql) {
  require_sqlite_ok(handle_.get(), sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

sqlite3_stmt* Connection::prepare(std::string_view sql) {
  if (const auto cached = statements_.find(sql); cached != statements_.end()) return cached->second.get();
  const std::string text(sql);
  sqlite3_stmt* statement = nullptr;
  require_sqlite_ok(handle_.get(), sqlite3_prepare_v2(handle_.get(), text.c_str(), -1, &statement, nullptr));
  statements_.try_emplace(text, statement, &sqlite3_finalize);
  return statement;
}

std::int64_t Connection::changed_rows() const { return sqlite3_changes64(handle_.get()); }
std::int64_t Connection::last_inserted_id() const { return sqlite3_last_insert_rowid(handle_.get()); }
bool Connection::in_transaction() const { return sqlite3_get_autocommit(handle_.get()) == 0; }

}  // namespace skewscope
