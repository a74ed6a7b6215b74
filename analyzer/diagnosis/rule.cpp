#include "analyzer/diagnosis/rule.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/diagnosis/rules/checks.h"
#include "analyzer/embedded_file.h"

namespace skewscope {

std::span<const EmbeddedFile> rule_pages();

namespace {

// Three seconds is above the jitter of a JVM's first tasks, and 3% is about what two runs of one job differ by.
std::vector<RuleOption> graded(std::vector<RuleOption> own, double min_lost_ms = 3000, double min_share = 0.03) {
  own.push_back({"min_lost_ms", min_lost_ms, "Time lost from which it warns. From a third of this it is a note."});
  own.push_back({"min_share", min_share, "And the share of the run's busy time, unless ten minutes are lost."});
  return own;
}

// Estimated or passing losses must be larger before they are worth a warning.
std::vector<RuleOption> graded_loosely(std::vector<RuleOption> own) { return graded(std::move(own), 10'000, 0.1); }

constexpr RuleOption data_ratio = {"min_data_ratio", 2,
                                   "Rows or bytes over the median. Below it, hashing alone makes such differences."};
constexpr RuleOption skew_time_ratio = {"min_time_ratio", 2, "The task's time over the median."};
constexpr RuleOption straggler_ratio = {
    "min_time_ratio", 3,
    "The task's time over that of tasks with as much data. Below it, the field calls a stage ordinary."};
constexpr RuleOption few_rows = {"min_rows", 1000, "Rows in the task. Fewer are not worth spreading."};
constexpr RuleOption many_files = {"min_files", 500, "How many files. Fewer are opened in a moment."};
constexpr RuleOption small_file = {"max_file_mib", 2,
                                   "Their mean size, below which opening one takes longer than reading it."};
constexpr RuleOption large_heap = {"min_heap_gib", 8, "The smallest heap that is worth shrinking."};
constexpr RuleOption unused_heap = {"max_used_share", 0.25,
                                    "The peak's share of the heap, below which the rest is wasted."};

// In the order in which they run: a rule may stand back for an earlier one's finding.
std::vector<Rule> make_rules() {
  return {
      {"hot-key", "A few shuffle partitions are far larger than the rest", graded({data_ratio, skew_time_ratio})},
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
      {"executor-memory",
       "Tasks die for lack of memory, or most of the heap is unused",
       {large_heap, unused_heap},
       check_executor_memory},
      {"driver-memory",
       "Results strain the driver, or most of its heap is unused",
       {{"max_result_share", 0.5, "A stage's results over the result limit or half the heap, from which it warns."},
        large_heap,
        unused_heap},
       check_driver_memory},
      {"failed-stage", "A stage or query failed, with the root error", {}, check_failed_stage},
      {"lost-executor", "Executors died, and their work was done again", graded_loosely({}), check_lost_executor},
      {"retry-waste", "Tasks failed and were retried", graded_loosely({}), check_retry_waste},
      {"speculation-waste",
       "Speculative copies used cores and won nothing",
       {{"min_task_share", 0.05, "The lost copies' share of all task time."}},
       check_speculation_waste},
      {"spill", "Partitions do not fit in memory, and go to disk",
       graded({{"min_spill_ratio", 0.1, "Bytes spilled over bytes read. Less is a few tasks just over the edge."}},
              3000, 0.05),
       check_spill},
      {"gc-pressure", "Garbage collection slows all tasks",
       graded_loosely({{"min_gc_share", 0.1, "A stage's GC time over its task time. Spark's own UI turns red there."}}),
       check_gc_pressure},
      {"tiny-tasks", "So many short tasks that their overhead dominates",
       graded({{"max_task_ms", 200, "The median task's time, below which overhead is most of it."},
               {"max_rows", 20'000, "Rows in and out of a task. More are real work, however quick."},
               {"min_waves", 50, "Tasks for each slot."}},
              5000, 0.1),
       check_tiny_tasks},
      {"few-partitions", "Too few tasks to use the cluster",
       graded_loosely({{"max_slot_share", 0.5, "Tasks over slots."},
                       {"min_task_ms", 5000, "The median task's time. Shorter ones are mostly start-up."},
                       few_rows}),
       check_few_partitions},
      {"too-few-cores", "An evenly slow stage queues for too few cores",
       graded({{"min_waves", 10, "Tasks for each slot."},
               {"min_task_ms", 1000, "The median task's time. Shorter tasks call for fewer partitions first."}},
              10'000, 0.25),
       check_too_few_cores},
      {"missed-broadcast", "A large table is shuffled to meet a small one",
       graded({{"max_size_mib", 200, "The small side's size, uncompressed."},
               {"min_size_ratio", 10, "The large side's size over the small side's."}},
              5000, 0.05),
       check_missed_broadcast},
      {"large-broadcast", "A broadcast is large enough to be slow or to fail",
       graded({{"min_size_mib", 1024, "Its size in memory."},
               {"min_heap_share", 0.25, "Or its share of the smaller of the driver's and an executor's heap."}},
              3000, 0.01),
       check_large_broadcast},
      {"nested-loop-join", "A cross or nested-loop join compares every pair of rows",
       graded({{"min_pairs", 1e7, "The product of the two sides' rows."}}), check_nested_loop_join},
      {"small-files-read", "A scan opens many small files", graded({many_files, small_file}, 3000, 0.1),
       check_small_files_read},
      {"small-files-written", "A write makes many small files", graded({many_files, small_file}, 3000, 0.1),
       check_small_files_written},
      {"driver-time", "The executors wait while the driver works alone",
       graded({{"min_idle_share", 0.4, "The share of the run in which no task ran."}}, 60'000, 0.1), check_driver_time},
      {"idle-cores",
       "The cluster is larger than the job can use",
       {{"max_used_share", 0.3, "Task time over the cluster's core time."},
        {"min_busy_ms", 60'000, "How long tasks must have run. In less, start-up decides."}},
       check_idle_cores},
  };
}

}  // namespace

std::span<const Rule> all_rules() {
  static const std::vector<Rule> rules = make_rules();
  return rules;
}

const Rule* find_rule(std::string_view id) {
  const auto found = std::ranges::find(all_rules(), id, &Rule::id);
  return found == all_rules().end() ? nullptr : &*found;
}

std::string page_of(const Rule& rule) {
  const std::string file = fmt::format("{}.md", rule.id);
  const auto found = std::ranges::find(rule_pages(), file, &EmbeddedFile::name);
  std::string page(found == rule_pages().end() ? std::string_view() : found->bytes);
  page += fmt::format(
      "\n## Options\n\nUnder `[rules.{}]` in the settings file.\n\n| Option | Default | Meaning |\n|---|---|---|\n"
      "| `enabled` | true | Whether the rule runs. |\n",
      rule.id);
  for (const RuleOption& option : rule.options)
    page += fmt::format("| `{}` | {} | {} |\n", option.name, option.default_value, option.meaning);
  return page;
}

}  // namespace skewscope
