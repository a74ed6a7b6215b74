// What a scan reads and a write writes, whichever source or engine prints it.
#pragma once

#include <string>
#include <string_view>

#include "analyzer/model/query.h"

namespace skewscope {

// What a scan reads, or a write command writes.
// The catalog name and the path are set only where they are exact, so that code may read the table by them.
struct Table {
  std::string name;          // short, for people; empty for a write that does not print its target
  std::string catalog_name;  // "sales.orders"; empty when it is known only by path, or without its catalog
  std::string path;          // empty when the log has cut it short, or names several
  // "parquet", "orc", "csv", "json", "text", "avro", another file format's short name, "delta", "iceberg", "hive",
  // "jdbc" or "kafka"; empty for any other source.
  std::string format;
};

Table parse_scan(const PlanNode& node);
Table parse_write(const PlanNode& node);

// "struct<id:bigint,name:string>"; empty when the log does not give it.
std::string_view schema_of(const PlanNode& scan);

// Whether this execution is a Delta MERGE, or one of the queries that a MERGE runs.
bool is_delta_merge(const Query& query);

}  // namespace skewscope
