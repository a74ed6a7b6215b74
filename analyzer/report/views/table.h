// A table that is searched, filtered, sorted and paged here, so that a browser never holds a million rows.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analyzer/model/metrics.h"
#include "analyzer/report/list_page.h"

namespace skewscope {

// Text and lists point into the run. The empty state is a value that the log does not have.
using TableCell = std::variant<std::monostate, std::int64_t, double, std::string_view, std::span<const std::int32_t>>;

template <class T>
TableCell cell_of(const std::optional<T>& maybe) {
  return maybe ? TableCell(*maybe) : TableCell();
}

// The first four are those of Unit.
enum class ValueType : std::uint8_t { count, bytes, milliseconds, nanoseconds, epoch, share, ratio, id, text };

constexpr std::array<std::string_view, 9> value_type_names = {"count", "bytes", "milliseconds", "nanoseconds", "epoch",
                                                              "share", "ratio", "id",           "text"};

constexpr ValueType value_type_of(Unit unit) { return static_cast<ValueType>(unit); }

struct TableColumn {
  std::string_view key;
  std::string_view title;  // empty for a column that pages use, but not as a column
  ValueType type = ValueType::text;
  std::function<TableCell(std::size_t row)> cell;
  bool is_metric = false;  // an empty cell means "not reported", and not "does not apply"
};

struct PagedTable {
  std::size_t size = 0;
  std::vector<TableColumn> columns;  // one has the key "status"
  std::string_view default_sort;     // descending
};

using ViewParameters = std::map<std::string, std::string, std::less<>>;

// Throws a usage error for text that is not a whole number.
std::optional<std::int64_t> integer_parameter(const ViewParameters& parameters, std::string_view name);

enum class TableExtent : std::uint8_t {
  page,   // without the metrics that no page shows
  whole,  // every matching row and every column, for export
};

// The parameters are q, sort, order, offset and limit; any other that names a column keeps the rows with that value.
ListPage table_page(PagedTable table, const ViewParameters& parameters, TableExtent extent);

}  // namespace skewscope
