// The causes of a held-up stage. One pass decides between them, so they have no check of their own.
#include "analyzer/diagnosis/rules/catalogue.h"

namespace skewscope {

Rules holdup_rules() {
  constexpr RuleOption data_ratio = {"min_data_ratio", 2,
                                     "Rows or bytes over the median. Below it, hashing alone makes such differences."};
  constexpr RuleOption skew_time_ratio = {"min_time_ratio", 1.5,
                                          "The task's time over the median, below which its size cost nothing."};
  constexpr RuleOption straggler_ratio = {
      "min_time_ratio", 3,
      "The task's time over that of tasks with as much data. Below it, the field calls a stage ordinary."};
  return {
      {"hot-key", "A few shuffle partitions are far larger than the rest",
       graded({data_ratio,
               {"min_time_ratio", 1.25, skew_time_ratio.meaning},
               {"min_rows", 1000, "Rows in the largest partition, from which skew that costs no time is a note."}})},
      {"few-keys", "So few distinct keys that most partitions are empty",
       graded({{"min_empty_share", 0.5, "The share of partitions that must be empty."}, few_rows})},
      {"single-partition", "The plan sends all rows to one task", graded({few_rows})},
      {"uneven-input", "One file or split is far larger than the rest", graded({data_ratio, skew_time_ratio})},
      {"row-explosion", "One task's join or explode produces far more rows",
       graded({{"min_data_ratio", 3, "Rows out over the median, beyond what the task's input explains."},
               skew_time_ratio,
               few_rows})},
      {"slow-executor", "One executor or host is slow on all its tasks",
       graded({{"min_time_ratio", 2, "Its slowest task's time over that of tasks with as much data."},
               {"min_slowdown", 1.8, "Its quick tasks' time over the median elsewhere."}},
              5000, 0.05)},
      {"gc", "Garbage collection held a few tasks up",
       graded({straggler_ratio, {"min_gc_share", 0.5, "The share of the task's extra time spent collecting."}}, 5000,
              0.05)},
      {"warm-up", "Only the first tasks on each executor are slow", graded({straggler_ratio}, 6000, 0.25)},
      {"slow-task", "A few tasks are slow, and the log shows no reason", graded({straggler_ratio}, 6000, 0.1)},
  };
}

}  // namespace skewscope
