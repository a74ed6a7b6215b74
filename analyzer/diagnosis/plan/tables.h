// What a scan reads and a write writes, whichever source or engine prints it.
#pragma once

#include <string>
#include <string_view>

#include "analyzer/model/query.h"

namespace skewscope {

// What a scan reads, or a write command writes.
struct Table {
  std::string name;          // short, for people
  std::string catalog_name;  // "sales.orders"; empty when it is known only by path
  std::string path;          // empty when the log has cut it short, or names several
  std::string format;        // "parquet", "csv", "jdbc"...; empty when it is no file or database
};

Table parse_scan(const PlanNode& node);
Table parse_write(const PlanNode& node);

// "struct<id:bigint,name:string>"; empty when the log does not give it.
std::string_view schema_of(const PlanNode& scan);

}  // namespace skewscope
