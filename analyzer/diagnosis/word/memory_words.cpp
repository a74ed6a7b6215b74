#include "analyzer/diagnosis/word/memory_words.h"

#include <fmt/core.h>

#include "analyzer/diagnosis/advise/memory_sizes.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/word/failure_words.h"
#include "analyzer/diagnosis/word/findings.h"

namespace skewscope {
namespace {

// `otherwise` is the title where there is no setting to change.
Fix memory_fix(Settings changes, std::string otherwise, std::string explanation) {
  std::string title = changes.size() == 1
                          ? fmt::format("Set `{}` to {}", changes.begin()->first, changes.begin()->second)
                          : std::move(otherwise);
  return settings_fix("memory", std::move(title), std::move(explanation), std::move(changes));
}

std::string more_memory_title(const MemoryLayout& layout) {
  return layout.manager == ClusterManager::databricks ? "Choose a worker type with more memory for each core"
                                                      : "Run fewer tasks at once on each machine";
}

std::string_view what_ran_out(Shortage shortage, const MemoryLayout& layout) {
  switch (shortage) {
    case Shortage::execution:
      return layout.off_heap > 0 ? "off-heap memory" : "heap memory";
    case Shortage::container:
      return "container memory";
    case Shortage::direct_buffers:
      return "direct buffer memory";
    case Shortage::python:
      return "Python's memory";
    case Shortage::gpu:
      return "GPU memory";
    case Shortage::value_size:
      return "room for one value";
    default:
      return "heap memory";
  }
}

std::string why_it_ran_out(Shortage shortage, const MemoryLayout& layout) {
  switch (shortage) {
    case Shortage::container:
      return "The container was killed, not the heap exhausted. Python workers and native buffers live beside the "
             "heap.";
    case Shortage::direct_buffers:
      return "Network and Arrow buffers passed the JVM's limit for them, which is not a part of the heap.";
    case Shortage::python:
      return layout.python > 0
                 ? "A Python worker passed its part of the limit, which the executor's cores share. The heap is not at "
                   "fault."
                 : "A Python worker asked for more than the machine would give. The heap is not at fault.";
    case Shortage::gpu:
      return "The tasks that share a GPU did not fit on it. The heap is not at fault.";
    case Shortage::value_size:
      return "One row, array or buffer passed the JVM's 2 GiB, which no amount of memory lifts.";
    default:
      return "No one partition stands out, so memory is short for the work as it is cut. More partitions help as much "
             "as more memory.";
  }
}

std::string sizes_line(Shortage shortage, const MemoryLayout& layout) {
  if (shortage == Shortage::gpu || shortage == Shortage::value_size) return {};
  std::vector<std::string> parts = {"a heap of " + human_bytes(layout.heap)};
  if (layout.overhead > 0) parts.push_back(human_bytes(layout.overhead) + " of overhead");
  if (layout.off_heap > 0) parts.push_back(human_bytes(layout.off_heap) + " off the heap");
  if (layout.python > 0) parts.push_back(human_bytes(layout.python) + " for Python");
  return fmt::format("{} has {}.",
                     layout.manager == ClusterManager::local ? "The driver, which runs the tasks," : "Each executor",
                     human_list(parts));
}

void word_memory_deaths(const Run& run, const Diagnosis& diagnosis, const MemoryDeaths& deaths, Finding& finding) {
  const MemoryLayout layout = memory_layout_of(run.settings());
  const std::string_view what = what_ran_out(deaths.shortage, layout);
  if (deaths.example == nullptr)
    finding.title = fmt::format("{} died for lack of {}.", counted(deaths.executors, "executor"), what);
  else if (diagnosis.stages.size() > 1 && !diagnosis.is_fatal)
    finding.title = fmt::format("{} died for lack of {}, above all in stage {}.", counted(deaths.tasks, "task"), what,
                                diagnosis.worst().id());
  else
    finding.title =
        fmt::format("{} lost {} for lack of {}.", stage_subject(diagnosis), counted(deaths.tasks, "task"), what);
  finding.explanation = why_it_ran_out(deaths.shortage, layout);
  const ErrorParts error =
      deaths.example != nullptr ? parts_of_error(*deaths.example) : ErrorParts{exit_summary(deaths.exit_reason)};
  finding.evidence = {fmt::format("The error is {}.", quoted_whole(error.root))};
  if (deaths.example != nullptr) add_place(place_in_error(deaths.example->message), finding);
  if (std::string sizes = sizes_line(deaths.shortage, layout); !sizes.empty())
    finding.evidence.push_back(std::move(sizes));
  if (deaths.executors > 0 && (deaths.example != nullptr || deaths.redone_tasks > 0))
    finding.evidence.push_back(
        fmt::format("{} died of it{}.", counted(deaths.executors, "executor"),
                    deaths.redone_tasks > 0
                        ? fmt::format(", and {} failed or had to run again", counted(deaths.redone_tasks, "more task"))
                        : ""));
  finding.fixes = {fix_for_shortage(run, deaths.shortage)};
  add_suggestion(error, finding);
}

void word_unused_heap(const UnusedHeap& unused, Finding& finding) {
  finding.title = fmt::format("{} used at most {} of a {} heap.", unused.of_driver ? "The driver" : "The executors",
                              human_bytes(unused.peak_bytes), human_bytes(unused.heap_bytes));
  finding.explanation = "This costs no time, but the memory could serve other jobs or a smaller machine.";
  finding.fixes = {memory_fix(settings_for_peak(unused.peak_bytes, unused.of_driver), "",
                              "That leaves room above the peak, as readings are samples and data grows.")};
}

Fix collect_less_fix() {
  return {.kind = "collect-less",
          .title = "Write the rows out, or aggregate them, before collecting",
          .explanation = "collect(), toPandas() and broadcasts all bring their rows to the driver."};
}

void word_large_results(const Run& run, const Diagnosis& diagnosis, const LargeResults& results, Finding& finding) {
  const SparkSettings settings = run.settings();
  const double limit = settings.bytes(setting::max_result_size);
  finding.title = fmt::format("{} {} {} to the driver.", stage_subject(diagnosis),
                              results.broke_limit ? "failed when it had sent over" : "sent",
                              human_bytes(results.broke_limit && limit > 0 ? limit : results.bytes));
  finding.explanation =
      fmt::format("A job fails once its results pass `{}` ({}), or no longer fit the driver's {}heap.",
                  setting::max_result_size, limit > 0 ? human_bytes(limit) : "unlimited",
                  settings.is_databricks() ? "" : human_bytes(settings.bytes(setting::driver_memory)) + " ");
  finding.fixes = {collect_less_fix()};
  if (Settings changes = settings_for_results(results.bytes, settings); !changes.empty())
    finding.fixes.push_back(settings_fix("memory", "Give the driver more room",
                                         results.broke_limit
                                             ? "The job stopped at the limit, so its whole result may be larger still."
                                             : "This holds until the data doubles.",
                                         std::move(changes)));
}

void word_exhausted_driver(const Run& run, const Query& query, Finding& finding) {
  const ErrorParts error = parts_of_error(query.error);
  finding.title = fmt::format("Query {} ran the driver out of memory.", query.id);
  finding.explanation =
      "No task is named in the error, so it came from the driver: from a broadcast, a collected result or a very large "
      "plan.";
  finding.evidence = {fmt::format("The error is {}.", quoted_whole(error.root))};
  finding.fixes = {memory_fix(settings_for_larger_driver(run.settings()), "Choose a driver type with more memory",
                              "The executors' memory has no part in it."),
                   collect_less_fix()};
  add_suggestion(error, finding);
}

}  // namespace

Fix fix_for_shortage(const Run& run, Shortage shortage) {
  const MemoryLayout layout = memory_layout_of(run.settings());
  Settings changes = settings_against(shortage, run.settings());
  switch (shortage) {
    case Shortage::disk:
      return {.kind = "disk",
              .title = "Give the executors more local disk",
              .explanation =
                  "Shuffle files and spills fill `spark.local.dir`: on YARN the node's local folders, and on "
                  "Kubernetes the pod's "
                  "ephemeral storage unless a volume is mounted for it. More executors spread them too."};
    case Shortage::value_size:
      return {
          .kind = "smaller-values",
          .title = "Keep each value under 2 GiB",
          .explanation = "Look for a collect_list(), a concatenation, or a whole file read as one row, and split it."};
    case Shortage::direct_buffers:
      return {.kind = "memory",
              .title = "Raise `-XX:MaxDirectMemorySize` in `spark.executor.extraJavaOptions`",
              .explanation =
                  "Raise the overhead by as much. If shuffle fetches fill the buffers, lower "
                  "`spark.reducer.maxReqsInFlight` instead."};
    case Shortage::gpu:
      return memory_fix(std::move(changes), "Give the GPU less at a time",
                        "Fewer tasks then share each GPU, or use smaller batches.");
    case Shortage::python:
      return memory_fix(std::move(changes), more_memory_title(layout),
                        "Or hold less at once: yield rows as they come, and for pandas functions lower "
                        "`spark.sql.execution.arrow.maxRecordsPerBatch`.");
    case Shortage::container:
      return memory_fix(std::move(changes), more_memory_title(layout),
                        "Fewer cores for each executor also mean fewer Python workers and buffers.");
    default:
      return memory_fix(std::move(changes), more_memory_title(layout),
                        "Or halve the cores of each executor, which doubles each task's share.");
  }
}

void word_executor_memory(const Run& run, const Found<ExecutorMemory>& found, Finding& finding) {
  if (const auto* deaths = std::get_if<MemoryDeaths>(&found.facts)) word_memory_deaths(run, found, *deaths, finding);
  else word_unused_heap(std::get<UnusedHeap>(found.facts), finding);
}

void word_driver_memory(const Run& run, const Found<DriverMemory>& found, Finding& finding) {
  if (const auto* results = std::get_if<LargeResults>(&found.facts)) word_large_results(run, found, *results, finding);
  else if (const auto* driver = std::get_if<ExhaustedDriver>(&found.facts))
    word_exhausted_driver(run, *driver->query, finding);
  else word_unused_heap(std::get<UnusedHeap>(found.facts), finding);
}

void word_gc_pressure(const Run& run, const Found<GcPressure>& found, Finding& finding) {
  const SparkSettings settings = run.settings();
  const MemoryLayout layout = memory_layout_of(settings);
  finding.title = fmt::format("Garbage collection took {} of task time in the stages it hit, worst in stage {}.",
                              human_share(found.facts.share), found.worst().id());
  finding.explanation =
      "It slows all tasks alike, so the heap is too tight for the work, or the code makes many objects.";
  finding.evidence = {fmt::format("{} spent {} of its task time collecting.", stage_subject(found),
                                  human_share(found.facts.worst_share))};
  if (const double peak = peak_heap_bytes(run.app(), settings.is_local()); peak > 0)
    finding.evidence.push_back(fmt::format("The heap reached {} of {}.", human_bytes(peak), human_bytes(layout.heap)));
  finding.fixes = {memory_fix(settings_against_gc(settings), more_memory_title(layout),
                              "Unpersist cached data that is no longer read, too.")};
}

}  // namespace skewscope
