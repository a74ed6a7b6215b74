// Rules about the number and size of a stage's tasks.
#include "analyzer/diagnosis/rules/catalogue.h"
#include "analyzer/diagnosis/word/task_size_words.h"

namespace skewscope {

Rules partition_rules() {
  return {
      {"spill", "Partitions do not fit in memory, and go to disk",
       graded({{"min_spill_ratio", 0.1, "Bytes spilled over bytes read. Less is a few tasks just over the edge."}},
              3000, 0.05),
       explain_and_word<explain_spill, word_spill>},
      {"tiny-tasks", "So many short tasks that their overhead dominates",
       graded({{"max_task_ms", 200, "The median task's time, below which overhead is most of it."},
               {"max_rows", 20'000, "Rows in and out of a task. More are real work, however quick."},
               {"min_waves", 50, "Tasks for each slot."}},
              5000, 0.1),
       explain_and_word<explain_tiny_tasks, word_tiny_tasks>},
      {"few-partitions", "Too few tasks to use the cluster",
       graded_loosely({{"max_slot_share", 0.5, "Tasks over slots."},
                       {"min_task_ms", 5000, "The median task's time. Shorter ones are mostly start-up."},
                       few_rows}),
       explain_and_word<explain_few_partitions, word_few_partitions>},
      {"too-few-cores", "An evenly slow stage queues for too few cores",
       graded({{"min_waves", 10, "Tasks for each slot."},
               {"min_task_ms", 1000, "The median task's time. Shorter tasks call for fewer partitions first."}},
              10'000, 0.25),
       explain_and_word<explain_too_few_cores, word_too_few_cores>},
  };
}

}  // namespace skewscope
