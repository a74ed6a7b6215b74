#include "analyzer/diagnosis/plan/tables.h"

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

std::string_view metadata_of(const PlanNode& node, std::string_view key) {
  const auto found = node.metadata.find(key);
  return found != node.metadata.end() ? found->second : after(node.text, std::string(key) + ": ");
}

// The last folder that is not a partition, a pattern or a part file.
std::string name_in_path(std::string_view path) {
  while (true) {
    const std::size_t slash = path.rfind('/');
    const std::string_view last = path.substr(slash + 1);
    const bool is_name = !last.empty() && last.find_first_of("=*") == std::string_view::npos &&
                         !last.starts_with("part-") && last != "...";
    if (is_name || slash == std::string_view::npos) return std::string(last);
    path = path.substr(0, slash);
  }
}

void read_location(const PlanNode& node, Table& table) {
  const std::string_view location = metadata_of(node, "Location");
  const std::string_view paths = before(after(location, "["), "]");
  const std::string_view first = paths.substr(0, paths.find(", "));
  const bool is_whole = first == paths && !first.ends_with("...") && !contains(first, "(redacted)") &&
                        (!contains(before(location, "["), " paths)") || contains(location, "(1 paths)"));
  if (is_whole) table.path = first;
  // Delta's scans are Parquet scans of the files that its log lists.
  if (contains(before(location, "["), "Delta") || contains(before(location, "["), "Tahoe")) table.format = "delta";
  if (table.name.empty()) table.name = name_in_path(first);
}

void set_catalog_name(Table& table, std::string_view name) {
  if (name.starts_with("spark_catalog.")) name = after(name, ".");
  table.catalog_name = name;
  table.name = name.substr(name.rfind('.') + 1);
}

}  // namespace

Table parse_scan(const PlanNode& node) {
  Table table;
  const std::string_view what = after(node.name, "Scan ");
  const std::string_view format = before(what, " ([");
  if (format == "JDBCRelation") {
    const std::string_view relation = before(after(what, "("), ")");
    return {.name = std::string(contains(relation, " ") ? "a JDBC query" : relation), .format = "jdbc"};
  }
  if (contains(node.name, "BatchScan")) {
    // "BatchScan sales.orders[id#1]", or for files "BatchScan parquet file:/orders[id#1]".
    const std::string_view named = before(after(node.text, "BatchScan "), "[");
    if (!named.empty() && !contains(named, " ")) set_catalog_name(table, named);
    table.format = lower_case(before(metadata_of(node, "Format"), ","));
  } else if (!metadata_of(node, "Location").empty() || format == "hive") {
    table.format = lower_case(format);
    if (const std::string_view named = before(after(what, " "), " "); !named.empty()) set_catalog_name(table, named);
  }
  read_location(node, table);
  if (!table.name.empty()) return table;
  if (contains(node.name, "InMemory") || format == "In-memory") table.name = "cached data";
  else if (contains(node.name, "Range")) table.name = "range";
  else if (contains(node.name, "RDD") || node.name == "Scan") table.name = "RDD";
  else if (contains(node.name, "Local")) table.name = "local data";
  else table.name = format.empty() ? before(node.name, " ") : format;
  return table;
}

Table parse_write(const PlanNode& node) {
  Table table;
  const std::string_view first = before(after(node.text, node.name), ",");
  const std::string_view target = first.substr(first.rfind(' ') + 1);
  if (contains(target, ":/") && !contains(target, "$")) {
    table.path = target;
    table.name = name_in_path(target);
  } else if (target.starts_with('`')) {
    std::string name(target);
    std::erase(name, '`');
    set_catalog_name(table, name);
  }
  return table;
}

std::string_view schema_of(const PlanNode& scan) { return metadata_of(scan, "ReadSchema"); }

}  // namespace skewscope
