// Rules about how joins were run.
#include "analyzer/diagnosis/rules/catalogue.h"
#include "analyzer/diagnosis/word/join_words.h"

namespace skewscope {

Rules join_rules() {
  return {
      {"missed-broadcast", "A large table is shuffled to meet a small one",
       graded({{"max_size_mib", 200, "The small side's size, uncompressed."},
               {"min_size_ratio", 10, "The large side's size over the small side's."}},
              5000, 0.05),
       explain_and_word<explain_missed_broadcasts, word_missed_broadcast>},
      {"large-broadcast", "A broadcast is large enough to be slow or to fail",
       graded({{"min_size_mib", 1024, "Its size in memory."},
               {"min_heap_share", 0.25, "Or its share of the smaller of the driver's and an executor's heap."}},
              3000, 0.01),
       explain_and_word<explain_large_broadcasts, word_large_broadcast>},
      {"nested-loop-join", "A cross or nested-loop join compares every pair of rows",
       graded({{"min_pairs", 1e7, "The product of the two sides' rows."}}),
       explain_and_word<explain_loop_joins, word_loop_join>},
      {fan_out_rule, "A join gives far more rows than it takes",
       graded(
           {{"min_data_ratio", 3,
             "Rows out over the rows of both sides. A join on a unique key stays at or below 1, and at 2 when a sort "
             "samples it first."},
            {"min_kept_ratio", 10, "The same ratio from which it warns although no later step drops the rows."}},
           5000, 0.1),
       explain_and_word<explain_fan_outs, word_fan_out>},
  };
}

}  // namespace skewscope
