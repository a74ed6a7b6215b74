#include "analyzer/diagnosis/word/failure_words.h"

#include <fmt/core.h>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/word/findings.h"
#include "analyzer/diagnosis/word/memory_words.h"

namespace skewscope {
namespace {

// A title is also an alert's subject. The evidence has the rest.
constexpr std::size_t title_error_bytes = 240;

// The package of an exception's class only takes room from its message.
std::string error_for_title(const ReadError& error) {
  std::string_view root = error.parts.root;
  if (const std::size_t code = root.find("Exception: [");
      root.starts_with("org.apache.spark.") && code != std::string_view::npos)
    root.remove_prefix(root.find('[', code));
  return named(root, title_error_bytes) + (error.place ? " at " + named(error.place->file_and_line()) : "");
}

std::string stream_subject(const StreamingQuery& stream) {
  return "The stream " + named(stream.name.empty() ? stream.id : stream.name);
}

void add_error_fixes(const Run& run, const ReadError& error, Finding& finding) {
  add_suggestion(error.parts, finding);
  if (error.shortage == Shortage::disk) {
    finding.fixes.push_back(fix_for_shortage(run, error.shortage));
  } else if (error.is_python_crash) {
    finding.fixes.push_back({.kind = "python-crash",
                             .title = "Find out why the Python worker vanished",
                             .explanation =
                                 "Either native code crashed, which `spark.python.worker.faulthandler.enabled` shows "
                                 "from Spark 3.2, or the "
                                 "kernel killed it for memory, which more `spark.executor.memoryOverhead` cures."});
  } else if (error.is_fetch) {
    finding.fixes.push_back({.kind = "fetch",
                             .title = "Look at the machine that served the shuffle",
                             .explanation =
                                 "No executor was lost, so it was too busy or its disk or network failed. A higher "
                                 "`spark.shuffle.io.maxRetries` and `spark.shuffle.io.retryWait` outlast a pause."});
  }
}

void add_error_details(const Run& run, const ReadError& error, Finding& finding) {
  add_place(error.place, finding);
  if (error.parts.root.size() > title_error_bytes)
    finding.evidence.push_back(fmt::format("In full: {}.", quoted_whole(error.parts.root)));
  if (!error.parts.wrapper.empty())
    finding.evidence.push_back(fmt::format("Spark reported it as {}.", quoted_whole(error.parts.wrapper)));
  if (!error.parts.sql.empty())
    finding.evidence.push_back(fmt::format("The SQL at fault is {}.", quoted_whole(error.parts.sql)));
  add_error_fixes(run, error, finding);
}

std::string aftermath_of(const Found<FailedWork>& found) {
  if (found.is_fatal)
    return found.facts.stream != nullptr
               ? stream_subject(*found.facts.stream) + " ended with it, and was not started again."
               : "The run ended with this failure.";
  return found.facts.was_restarted ? "It was started again from its checkpoint."
                                   : "The application went on afterwards, so check that its output is whole.";
}

void word_failed_stage(const Found<FailedWork>& found, Finding& finding) {
  const ReadError& error = found.facts.error;
  finding.explanation = aftermath_of(found);
  if (found.stages.empty()) {
    finding.title = fmt::format("Job {} failed with {}.", found.facts.job->id, error_for_title(error));
    return;
  }
  finding.stage = found.worst().attempts.back().key;
  finding.title = fmt::format("{} failed with {}.", stage_subject(found), error_for_title(error));
  if (error.tasks > 0)
    finding.evidence.push_back(fmt::format("{} failed that way, in {}.", counted(error.tasks, "task"),
                                           counted(real(found.worst().attempts.size()), "stage attempt")));
}

void word_stop(const Run& run, const Found<FailedWork>& found, Finding& finding) {
  const FailedWork& stop = found.facts;
  std::string work =
      stop.job != nullptr ? fmt::format("job {}", stop.job->id) : fmt::format("query {}", found.query_id.value_or(0));
  if (!found.stages.empty()) work = "s" + stage_subject(found).substr(1);
  finding.title = fmt::format("{} from outside after {}, while {} was running.", stopped_run_words,
                              human_time(run.duration_ms()), work);
  finding.explanation =
      stop.kind == EndKind::cancelled
          ? "Its last job was cancelled, so its output is not whole."
          : "Spark was shut down under unfinished work, so its output is not whole. That follows a kill command or a "
            "scheduler's time limit, or the driver's program exiting in another thread.";
  if (!stop.error.parts.root.empty())
    finding.evidence.push_back(fmt::format("Spark logged {}.", quoted_whole(stop.error.parts.root)));
  if (stop.executors_lost > 0)
    finding.evidence.push_back(fmt::format(
        "{} had died before. YARN and Kubernetes stop an application after too many (`spark.executor.maxNumFailures`).",
        counted(stop.executors_lost, "executor")));
  finding.fixes = {
      {.kind = "find-stop",
       .title = "Find out what stopped it",
       .explanation =
           "The event log does not say. The scheduler's history and the end of the driver's log do. If it was a "
           "time limit, the other findings show where the time went."}};
}

std::optional<Fix> fix_for_exit(const Run& run, const LostExecutor& lost) {
  if (lost.exit.shortage != Shortage::none) return fix_for_shortage(run, lost.exit.shortage);
  switch (lost.exit.kind) {
    case ExitKind::released:
      return std::nullopt;
    case ExitKind::reclaimed:
    case ExitKind::evicted:
      return Fix{.kind = "keep-shuffle",
                 .title = "Keep shuffle files safe from nodes that are taken away",
                 .explanation =
                     run.settings().flag("spark.storage.decommission.enabled")
                         ? "Decommissioning is on, and did not finish in time. Give it "
                           "`spark.storage.decommission.fallbackStorage.path`, or use on-demand nodes for long stages."
                         : "From Spark 3.1, `spark.decommission.enabled` with `spark.storage.decommission.enabled` "
                           "moves them in time. Or use on-demand nodes for long stages."};
    case ExitKind::killed:
      if (constexpr int sigterm = 143; lost.exit.code == sigterm && run.settings().text("spark.master") == "yarn")
        return Fix{.kind = "memory",
                   .title = "Look for an OutOfMemoryError in that executor's log",
                   .explanation =
                       "On YARN the JVM stops itself with that code after a heap error, and then needs more "
                       "`spark.executor.memory`. An operator or a draining node leaves the same code."};
      return Fix{.kind = "memory",
                 .title = "Check whether it was killed for memory",
                 .explanation =
                     "The kernel's OOM killer leaves that exit, and so does an operator. If the node's log names "
                     "memory, leave more "
                     "beside the heap: on YARN and Kubernetes with `spark.executor.memoryOverhead`."};
    case ExitKind::crashed:
      return Fix{.kind = "native-crash",
                 .title = "Read the JVM's crash report on that node",
                 .explanation =
                     "That exit is a crash in native code, and says nothing about the heap. The file `hs_err_pid*.log` "
                     "in the executor's folder names the library."};
    case ExitKind::silent:
      return Fix{.kind = "heartbeat",
                 .title = "Look for a long pause in that executor's log",
                 .explanation =
                     "A full garbage collection, a swapping machine or the network kept it from answering. A longer "
                     "`spark.network.timeout` only hides that."};
    default:
      return Fix{.kind = "keep-shuffle",
                 .title = "Read that executor's own log, and keep shuffle files safe",
                 .explanation =
                     "For spot or preempted nodes, `spark.decommission.enabled` with "
                     "`spark.storage.decommission.enabled` moves the files in time."};
  }
}

std::string exclusions_line(const ExecutorLosses& losses) {
  std::vector<std::string> parts;
  for (const auto& [names, noun] :
       {std::pair(&losses.excluded_executors, "executor"), std::pair(&losses.excluded_nodes, "node")}) {
    if (!names->empty())
      parts.push_back(fmt::format("{}{} {}", noun, names->size() > 1 ? "s" : "", named_list(*names)));
  }
  return parts.empty() ? "" : fmt::format("Spark excluded {} after tasks failed there.", human_list(parts));
}

}  // namespace

std::string quoted_whole(std::string_view line) { return named(line, line.size()); }

void add_suggestion(const ErrorParts& error, Finding& finding) {
  if (error.suggestion.empty()) return;
  finding.fixes.push_back({.kind = std::string(suggestion_kind),
                           .title = "Follow Spark's own suggestion",
                           .explanation = quoted_whole(error.suggestion)});
}

void add_place(const std::optional<CodePlace>& place, Finding& finding) {
  if (!place) return;
  finding.call_site = place->file_and_line();
  constexpr std::size_t max_path_bytes = 200;
  finding.evidence.push_back(fmt::format("It comes from line {} of {}{}{}.", place->line,
                                         named(place->path, max_path_bytes),
                                         place->function.empty() ? "" : ", in " + named(place->function),
                                         place->source.empty() ? "" : ": " + quoted_whole(place->source)));
}

void word_failed_work(const Run& run, const Found<FailedWork>& found, Finding& finding) {
  const FailedWork& failed = found.facts;
  if (failed.kind == EndKind::shut_down || failed.kind == EndKind::cancelled) return word_stop(run, found, finding);
  if (failed.kind == EndKind::job_failed) {
    word_failed_stage(found, finding);
  } else {
    const bool is_stream = failed.kind == EndKind::stream_died;
    finding.title =
        fmt::format("{} failed with {}.",
                    is_stream ? stream_subject(*failed.stream) : fmt::format("Query {}", found.query_id.value_or(0)),
                    error_for_title(failed.error));
    finding.explanation = sentences(
        {"No task failed with it, so it came from the driver: from planning, a source, a broadcast or a commit.",
         aftermath_of(found)});
    if (failed.others > 0)
      finding.evidence.push_back(
          fmt::format("There {} of {}.",
                      failed.others > 1 ? "were " + counted(failed.others, "more failure") : "was 1 more failure",
                      is_stream ? "a stream" : "a query"));
  }
  add_error_details(run, failed.error, finding);
}

void word_retry_waste(const Run& run, const Found<RetriedWork>& found, Finding& finding) {
  const auto& [waste, error] = found.facts;
  finding.title = fmt::format("{} spent {} of task time on {} that had to run again.", stage_subject(found),
                              human_time(waste.ms), counted(waste.tasks, "task"));
  finding.explanation = "Retries hid the failures this time. A few more on one partition fail the job.";
  if (error.tasks <= 0) return;
  finding.evidence = {
      fmt::format("{} failed with {}.", counted(error.tasks, "task"), named(error.parts.root, title_error_bytes))};
  add_error_details(run, error, finding);
}

void word_speculation_waste(const Run& /*run*/, const Found<LostRaces>& found, Finding& finding) {
  finding.title =
      fmt::format("{} lost their race, and took {} of all task time.",
                  counted(found.facts.waste.tasks, "speculative task"), human_share(found.facts.task_share));
  finding.explanation =
      "A copy helps against a slow machine. Against a large partition it is as slow as the first try. This costs cores "
      "more than time.";
  finding.fixes = {settings_fix("speculation", "Speculate later",
                                "A copy then starts only for a task that is far behind.",
                                {{"spark.speculation.multiplier", "4"}, {"spark.speculation.quantile", "0.95"}})};
}

void word_lost_executors(const Run& run, const Found<ExecutorLosses>& found, Finding& finding) {
  const ExecutorLosses& losses = found.facts;
  std::string exclusions = exclusions_line(losses);
  if (losses.lost.empty()) {
    finding.title = std::move(exclusions);
    finding.explanation =
        "An excluded executor is still paid for, but gets no tasks. If the same error shows on all machines, they are "
        "not at fault.";
    return;
  }
  const LostExecutor& first = losses.lost.front();
  const std::string reason = exit_summary(first.reason);
  finding.title =
      fmt::format("{} lost{} with {}{}.",
                  counted(real(losses.lost.size()), "executor") + (losses.lost.size() == 1 ? " was" : " were"),
                  losses.lost.size() == 1 ? "" : ", one", named(reason, title_error_bytes),
                  losses.failed_stage ? fmt::format(", and stage {} failed for it", found.worst().id()) : "");
  finding.explanation =
      "A lost executor takes its running tasks and its shuffle files with it. Fetch failures and repeated stages "
      "follow from that.";
  finding.evidence = {
      fmt::format("Executor {} on {} went {} into the run.", named(first.executor->id), named(first.executor->host),
                  human_time(std::max(0.0, first.gone_ms - real(run.app().start_ms)))),
      losses.redone.tasks > 0 ? fmt::format("{} failed or had to run again.", counted(losses.redone.tasks, "task"))
                              : "No task had to run again."};
  if (reason.size() > title_error_bytes) finding.evidence.push_back(fmt::format("In full: {}.", quoted_whole(reason)));
  if (losses.lost.size() > 1 && std::ranges::all_of(losses.lost, [&](const LostExecutor& lost) {
        return lost.executor->host == first.executor->host;
      }))
    finding.evidence.emplace_back("All were on that one host.");
  if (!exclusions.empty()) finding.evidence.push_back(std::move(exclusions));
  if (auto fix = fix_for_exit(run, first)) finding.fixes = {std::move(*fix)};
}

}  // namespace skewscope
