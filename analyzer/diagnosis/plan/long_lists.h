// A node's text stops at 25 columns, but from Spark 3.1 the query's long description has each list whole.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "analyzer/model/query.h"

namespace skewscope {

class LongLists {
 public:
  explicit LongLists(std::string_view description);

  // The different lists, such as "[a#1, b#2, ...]", that a projection's or scan's cut list may stand for. They come in
  // the description's order, where a node follows its children.
  std::vector<std::string_view> lists_like(const PlanNode& node, bool is_projection) const;

 private:
  struct Entry {
    std::string_view list;
    bool is_projection = false;
  };

  std::multimap<std::int64_t, Entry> by_length_;
};

}  // namespace skewscope
