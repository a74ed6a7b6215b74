#include <fmt/format.h>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/word/holdup_words.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

std::string even_data_line(const StageTasks& tasks, const Holdup& holdup) {
  const Metric metric = tasks.reads_shuffle ? Metric::shuffle_read_records : Metric::input_records;
  const Amounts rows = amounts_of(tasks.partitions, metric);
  if (rows[holdup.worst()] < 0) return "It has no metrics, so the log cannot rule out that it has more data.";
  if (total_amount(rows) == 0) return "The stage logs no rows read, so the log cannot rule out that it has more work.";
  const double usual = typical_amount(rows);
  return fmt::format("It read {}; {} {}.", counted(rows[holdup.worst()], "row"),
                     is_tables_median(tasks, metric, usual) ? "the median is" : "an ordinary task read",
                     human_count(usual));
}

// Where the task's own metrics say that the time went.
std::string time_sink_line(const Run& run, TaskRef task) {
  const double ms = task[Metric::duration_ms];
  if (!task.attempt->tasks.reports(Metric::run_ms, task.row)) return {};
  const std::array<std::pair<double, std::string_view>, 4> sinks = {{
      {task[Metric::fetch_wait_ms],
       "waiting for shuffle blocks, which points to the network or to a busy map-side host"},
      {task[Metric::shuffle_write_ns] / 1e6, "writing its shuffle output, which points to a slow disk"},
      {task[Metric::scheduler_delay_ms] + task[Metric::getting_result_ms],
       "outside the task itself, which points to a busy driver or a paused executor"},
      {task[Metric::cpu_ns] / 1e6, "on the CPU, so some rows may cost far more than others"},
  }};
  for (const auto& [sink_ms, where] : sinks) {
    if (sink_ms >= ms / 2)
      return fmt::format("It spent {} of its time {}.", human_share(std::min(1.0, sink_ms / ms)), where);
  }
  if (!run.reports(Metric::cpu_ns)) return {};
  return fmt::format(
      "The JVM used the CPU for {} of its time, so it was waiting: for storage, a service, a lock or a Python worker.",
      human_share(share_of(task[Metric::cpu_ns] / 1e6, ms)));
}

std::vector<Fix> speculation_fixes(const StageTasks& tasks) {
  const SparkSettings settings = tasks.run.settings();
  if (settings.is_local() || settings.flag(setting::speculation)) return {};
  return {settings_fix(
      "speculation", "Turn on speculation",
      "Spark then starts a second copy of a straggler on another host. Use it only if tasks can safely run twice.",
      {{std::string(setting::speculation), "true"},
       {"spark.speculation.multiplier", "3"},
       {"spark.speculation.quantile", "0.9"}})};
}

}  // namespace

void word_slow_tasks(const StageTasks& tasks, const Holdup& holdup, double lost_ms, Finding& finding) {
  const TaskRef worst = tasks.partitions[holdup.worst()].timed;
  const Executor& executor = tasks.run.app().executors[static_cast<std::size_t>(worst[TaskField::executor])];
  const std::string place = holdup.slow_host.empty()
                                ? fmt::format("executor {} on {}", named(executor.id), named(executor.host))
                                : "host " + named(holdup.slow_host);
  const std::string waited =
      fmt::format("{} {} for", stage_subject(tasks.stage), wait_in_words(tasks, holdup, lost_ms));
  finding.evidence = {worst_time_line(tasks, holdup), even_data_line(tasks, holdup)};
  const std::string not_skew = "This is not data skew, and salting will not help.";
  if (holdup.cause == Cause::gc) {
    finding.title = fmt::format("{} garbage collection in {}.", waited, culprits_in_words(holdup));
    finding.explanation =
        sentences({fmt::format("The JVM of {} paused, on a task with no more data than the others.", place), not_skew});
    finding.evidence.push_back(fmt::format("Garbage collection took {} of it.", human_time(worst[Metric::gc_ms])));
    finding.fixes = {
        {.kind = "relieve-heap",
         .title = "Find what fills the heap",
         .explanation = fmt::format(
             "Look for cached data, large broadcasts and functions that hold many objects. Otherwise raise `{}`, "
             "or run fewer tasks in each executor.",
             tasks.run.settings().task_heap_key())}};
  } else if (holdup.cause == Cause::slow_executor) {
    finding.title = fmt::format("{} {}, which was slow on all its tasks.", waited, place);
    finding.explanation =
        sentences({"Tasks with as much data ran quickly elsewhere, so look at that machine: a noisy neighbour, a "
                   "failing disk or throttling.",
                   not_skew});
    finding.fixes = speculation_fixes(tasks);
    finding.fixes.push_back({.kind = "replace-host",
                             .title = "Take the host out of the cluster if this recurs",
                             .explanation = "One run cannot tell a bad machine from a bad moment."});
  } else if (holdup.cause == Cause::warm_up) {
    finding.title = fmt::format("{} {} that ran first on {}.", waited, culprits_in_words(holdup),
                                holdup.culprits.size() == 1 ? "its executor" : "their executors");
    finding.explanation =
        sentences({"Only first tasks were slow, so the time went into something done once: loading code, "
                   "a model or a broadcast, or opening connections.",
                   not_skew});
    if (worst[Metric::deserialize_ms] >= worst[Metric::duration_ms] / 4)
      finding.evidence.push_back(
          fmt::format("It spent {} fetching and deserialising its code.", human_time(worst[Metric::deserialize_ms])));
    finding.fixes = {{.kind = "load-less",
                      .title = "Make the start-up cheaper, or pay for it less often",
                      .explanation = "Shrink what each executor loads, and keep executors alive between stages. More "
                                     "executors each pay it again."}};
  } else {
    finding.title = fmt::format("{} {} with no more data than the others.", waited, culprits_in_words(holdup));
    finding.explanation = fmt::format(
        "The log shows no reason: it is not garbage collection, and {} was not slow on other tasks. "
        "If the same partition is slow in the next run, look at its rows; if not, at the machine.",
        place);
    finding.fixes = speculation_fixes(tasks);
  }
  const bool sink_is_unknown = holdup.cause == Cause::slow_task || holdup.cause == Cause::slow_executor;
  if (std::string line = time_sink_line(tasks.run, worst); sink_is_unknown && !line.empty())
    finding.evidence.push_back(std::move(line));
  if (std::string line = estimate_line(tasks, holdup, lost_ms); !line.empty())
    finding.evidence.push_back(std::move(line));
}

}  // namespace skewscope
