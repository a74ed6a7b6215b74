// Filtered, sorted pages of a table. Only the conditions in use reach the SQL, so that SQLite can pick an index.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analyzer/diagnosis/finding.h"
#include "storage/database.h"

namespace skewscope {

// What every list for dashboards can be narrowed by.
struct Scope {
  std::optional<std::int64_t> from_ms;
  std::optional<std::int64_t> to_ms;  // not included
  std::optional<std::string> pipeline;
  std::optional<std::string> user;
  std::optional<Severity> severity;
  std::optional<Severity> min_severity;
};

struct Sorting {
  std::size_t field = 0;  // position in the list's sort names
  bool descending = true;
};

// The name of a field that a list can be sorted by, and its SQL.
struct SortField {
  std::string_view name;
  std::string_view column;
};

template <std::size_t Count>
constexpr std::array<std::string_view, Count> names_of(const std::array<SortField, Count>& fields) {
  std::array<std::string_view, Count> names;
  std::ranges::transform(fields, names.begin(), &SortField::name);
  return names;
}

class Conditions {
 public:
  // The test has one ? for each value.
  template <class... Values>
  Conditions& add(std::string_view test, const Values&... values) {
    sql_ += fmt::format("{} {}", sql_.empty() ? "WHERE" : " AND", test);
    (keep(values), ...);
    return *this;
  }

  template <class Value>
  Conditions& add_if_set(std::string_view test, const std::optional<Value>& value) {
    return value ? add(test, *value) : *this;
  }

  // For a table with the columns start_ms, pipeline, user and severity.
  static Conditions of(const Scope& scope) {
    return Conditions()
        .add_if_set("start_ms >= ?", scope.from_ms)
        .add_if_set("start_ms < ?", scope.to_ms)
        .add_if_set("pipeline = ?", scope.pipeline)
        .add_if_set("user = ?", scope.user)
        .add_if_set("severity = ?", scope.severity)
        .add_if_set("severity >= ?", scope.min_severity);
  }

  const std::string& sql() const { return sql_; }
  const std::vector<SqlValue>& values() const { return values_; }

 private:
  void keep(const std::string& text) { values_.emplace_back(text); }
  void keep(StoredAsInteger auto number) { values_.emplace_back(static_cast<std::int64_t>(number)); }

  std::string sql_;
  std::vector<SqlValue> values_;
};

inline std::string order_by(std::span<const SortField> fields, Sorting sorting) {
  return fmt::format("{0} {1}, rowid {1}", fields[sorting.field].column, sorting.descending ? "DESC" : "ASC");
}

// Sorts row ids alone, which an index can supply, and then reads each row of the page with read(rowid).
template <class Read>
auto items_of(Connection& db, std::string_view table, const Conditions& where, std::string_view order, Paging paging,
              const Read& read) {
  std::vector<decltype(read(std::int64_t()))> items;
  const std::string sql =
      fmt::format("SELECT rowid FROM {} {} ORDER BY {} LIMIT ? OFFSET ?", table, where.sql(), order);
  for (const auto id : collect(db.query(sql, where.values(), paging.limit, paging.offset), only_column<std::int64_t>))
    items.push_back(read(id));
  return items;
}

template <class Read>
auto page_of(Connection& db, std::string_view table, const Conditions& where, std::string_view order, Paging paging,
             const Read& read) {
  Page<decltype(read(std::int64_t()))> page{.items = items_of(db, table, where, order, paging, read)};
  // A page that is not full has shown where the list ends.
  const std::int64_t count = std::ssize(page.items);
  page.total =
      count < paging.limit && (count > 0 || paging.offset == 0)
          ? paging.offset + count
          : *db.first<std::int64_t>(fmt::format("SELECT count(*) FROM {} {}", table, where.sql()), where.values());
  return page;
}

// One page of a list that is already whole and in order.
template <class Item>
Page<Item> page_of(std::vector<Item> all, Paging paging) {
  const std::int64_t total = std::ssize(all);
  all.erase(all.begin(), all.begin() + std::min(paging.offset, total));
  all.resize(std::min(all.size(), static_cast<std::size_t>(paging.limit)));
  return {total, std::move(all)};
}

}  // namespace skewscope
