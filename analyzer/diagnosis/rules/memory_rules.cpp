// Rules about the memory of the executors and the driver.
#include "analyzer/diagnosis/rules/catalogue.h"
#include "analyzer/diagnosis/word/memory_words.h"

namespace skewscope {

Rules memory_rules() {
  constexpr RuleOption large_heap = {"min_heap_gib", 8, "The smallest heap that is worth shrinking."};
  constexpr RuleOption unused_heap = {"max_used_share", 0.25,
                                      "The peak's share of the heap, below which the rest is wasted."};
  return {
      {"executor-memory",
       "Tasks die for lack of memory, or most of the heap is unused",
       {large_heap, unused_heap},
       explain_and_word<explain_executor_memory, word_executor_memory>},
      {"driver-memory",
       "Results strain the driver, or most of its heap is unused",
       {{"max_result_share", 0.5, "A stage's results over the result limit or half the heap, from which it warns."},
        large_heap,
        unused_heap},
       explain_and_word<explain_driver_memory, word_driver_memory>},
      {"gc-pressure", "Garbage collection slows all tasks",
       graded_loosely({{"min_gc_share", 0.1, "A stage's GC time over its task time. Spark's own UI turns red there."}}),
       explain_and_word<explain_gc_pressure, word_gc_pressure>},
  };
}

}  // namespace skewscope
