// A node's text stops at 25 columns, but from Spark 3.1 the query's long description has each list whole.
#pragma once

#include <map>
#include <string_view>

#include "analyzer/model/query.h"

namespace skewscope {

class LongLists {
 public:
  explicit LongLists(std::string_view description);

  // "[a#1, b#2, ...]" for a projection or scan whose own list was cut. Empty unless just one list begins as that does.
  std::string_view whole_list_of(const PlanNode& node, bool is_projection) const;

 private:
  struct Entry {
    std::string_view list;
    bool is_projection = false;
  };

  std::multimap<std::int64_t, Entry> by_length_;
};

}  // namespace skewscope
