// One SQLite connection, with bound parameters and cached statements. Every failure throws ErrorKind::storage.
#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace skewscope {

struct Blob {
  std::string_view bytes;
};

using SqlValue = std::variant<std::int64_t, std::string>;

template <class T>
concept StoredAsInteger = std::integral<T> || std::is_enum_v<T>;

// A running statement. It is reset, for its next use, at the end of its scope.
class Rows {
 public:
  bool next();

  // Reads the current row's next columns, from left to right.
  template <class... Values>
  void into(Values&... values) {
    (read(values), ...);
  }

 private:
  friend class Connection;
  explicit Rows(sqlite3_stmt* statement);

  void bind(std::string_view text);
  void bind(Blob blob);
  void bind(double number);
  void bind(const std::vector<SqlValue>& values);
  void bind(std::nullopt_t none);
  void bind_integer(std::int64_t number);
  void bind(StoredAsInteger auto number) { bind_integer(static_cast<std::int64_t>(number)); }
  template <class T>
  void bind(const std::optional<T>& maybe) {
    maybe ? bind(*maybe) : bind(std::nullopt);
  }

  void read(std::string& bytes);
  void read(double& number);
  std::int64_t read_integer();
  bool skip_null();
  template <StoredAsInteger T>
  void read(T& number) {
    number = static_cast<T>(read_integer());
  }
  template <class T>
  void read(std::optional<T>& maybe) {
    skip_null() ? maybe.reset() : read(maybe.emplace());
  }

  std::unique_ptr<sqlite3_stmt, void (*)(sqlite3_stmt*)> statement_;
  int bound_ = 0;
  int column_ = 0;
};

// For one thread at a time.
class Connection {
 public:
  enum class Mode : std::uint8_t { create, existing };
  Connection(const std::filesystem::path& path, Mode mode);

  void run_script(const std::string& sql);

  template <class... Parameters>
  Rows query(std::string_view sql, const Parameters&... parameters) {
    Rows rows(prepare(sql));
    (rows.bind(parameters), ...);
    return rows;
  }

  // Gives the number of rows changed.
  template <class... Parameters>
  std::int64_t run(std::string_view sql, const Parameters&... parameters) {
    query(sql, parameters...).next();
    return changed_rows();
  }

  // The first column of the first row.
  template <class T, class... Parameters>
  std::optional<T> first(std::string_view sql, const Parameters&... parameters) {
    std::optional<T> value;
    if (Rows rows = query(sql, parameters...); rows.next()) rows.into(value);
    return value;
  }

  std::int64_t last_inserted_id() const;
  bool in_transaction() const;

 private:
  sqlite3_stmt* prepare(std::string_view sql);
  std::int64_t changed_rows() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> statements_;
};

template <class T>
T only_column(Rows& rows) {
  T value{};
  rows.into(value);
  return value;
}

template <class First, class Second>
std::pair<First, Second> read_pair(Rows& rows) {
  std::pair<First, Second> pair;
  rows.into(pair.first, pair.second);
  return pair;
}

template <class ReadRow>
auto collect(Rows rows, const ReadRow& read_row) {
  std::vector<decltype(read_row(rows))> all;
  while (rows.next()) all.push_back(read_row(rows));
  return all;
}

template <class ReadRow>
auto first_of(Rows rows, const ReadRow& read_row) {
  return rows.next() ? std::optional(read_row(rows)) : std::nullopt;
}

}  // namespace skewscope
