// The code of each fix. Unless a comment here says otherwise, `result` has the rows and columns of the step that it
// replaces. The advice decides whether a fix is valid; these only write it.
#pragma once

#include "analyzer/diagnosis/explain/keys/placeholders.h"
#include "analyzer/diagnosis/plan/window_stack.h"
#include "analyzer/diagnosis/word/code/script.h"

namespace skewscope {

using Snippets = std::vector<Snippet>;

struct Spread {
  std::int64_t hot_keys = 0;  // how many keys to treat as hot; 0 for all of them
  std::int64_t ways = 0;
  double hot_rows = 0;  // of the largest, as this run had them
};

Snippets broadcast_code(const CodeTarget& target, NodeId join, Side broadcast_side);
Snippets route_code(const CodeTarget& target, NodeId join, Side hot_side, const Placeholder& key);
Snippets salted_join_code(const CodeTarget& target, NodeId join, Side hot_side, const Spread& spread);
Snippets distinct_keys_code(const CodeTarget& target, NodeId join);

Snippets window_in_ranges_code(const CodeTarget& target, const WindowStack& windows, const Spread& spread);
Snippets window_totals_code(const CodeTarget& target, const WindowStack& windows, const Spread& spread);

Snippets repartition_code(const CodeTarget& target, NodeId input, std::int64_t partitions,
                          std::string_view in_place_of);
Snippets spread_repartition_code(const CodeTarget& target, NodeId exchange, std::int64_t partitions,
                                 const Spread& spread);
// These two give the rows for the step to be applied to.
Snippets unpartitioned_code(const CodeTarget& target, NodeId exchange);
Snippets excluding_code(const CodeTarget& target, NodeId input, const Keys& keys, const Placeholder& key,
                        std::string_view step);
// Gives a table's rows in even partitions, to be written once.
Snippets split_input_code(const CodeTarget& target, NodeId scan, std::int64_t files);

// Shows the commonest keys among the rows that come out of `input`.
Snippets census_code(const CodeTarget& target, NodeId input, const Keys& keys);

// True, and never NULL, on the rows whose keys are the placeholder.
std::string holds_placeholder(const Sqls& keys, const Placeholder& placeholder);

}  // namespace skewscope
