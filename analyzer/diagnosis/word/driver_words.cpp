#include "analyzer/diagnosis/word/driver_words.h"

#include <fmt/core.h>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/word/time_words.h"

namespace skewscope {
namespace {

std::string_view what_driver_did(const DriverTime& time) {
  switch (time.main) {
    case DriverPhase::start_up:
      return "before its first query or job";
    case DriverPhase::planning:
      return "planning queries or listing files";
    case DriverPhase::commit:
      return time.writes ? "committing what its tasks had written" : "finishing queries after their last stage";
    case DriverPhase::between_actions:
      break;
  }
  return "between actions";
}

std::string place_of_pause(const Found<DriverTime>& found) {
  const DriverPause& pause = found.facts.longest;
  std::string query = pause.query_id ? fmt::format("in query {}", *pause.query_id) : "";
  if (found.stages.empty()) {
    if (pause.query_id) return query;
    return pause.next_stage_id ? fmt::format("before stage {}", *pause.next_stage_id) : "at the end of the run";
  }
  return sentences({query, fmt::format("{} stage {} ({})", pause.phase == DriverPhase::commit ? "after" : "just before",
                                       found.worst().id(), named(found.worst().label))});
}

std::string phases_line(const TimeByPhase& phases) {
  constexpr double shown_ms = 1000;
  std::vector<std::string> parts;
  for (const DriverPhase phase : phases.largest_first()) {
    if (!parts.empty() && phases[phase] < shown_ms) continue;
    parts.push_back(fmt::format("{} {} {}{}", human_time(phases[phase]), parts.empty() ? "went to" : "to",
                                words_for(phase).phrase, phase == DriverPhase::start_up ? " beyond the usual" : ""));
  }
  return fmt::format("Of that time, {}.", human_list(parts));
}

Fix planning_fix(const DriverTime& time) {
  if (time.has_huge_plan)
    return {.kind = "shorten-plan",
            .title = "Make the plan smaller",
            .explanation =
                "Replace a loop of withColumn() or union() by one select() or one read, or cut the lineage "
                "with localCheckpoint()."};
  return {.kind = "list-less",
          .title = "Look at what the query lists and asks the catalog",
          .explanation =
              "Filter on partition columns, name folders and not patterns, and compact small files. A thread "
              "dump of the driver during the pause shows whether it lists, plans or waits for the metastore."};
}

Fix commit_fix(const DriverTime& time) {
  if (!time.writes)
    return {.kind = "collect-less",
            .title = "Bring fewer rows to the driver",
            .explanation = "Aggregate or write the result on the executors, in place of collect() or toPandas()."};
  return {.kind = "commit-faster",
          .title = "Commit without moving files",
          .explanation =
              "The driver renames each file and registers each partition in turn, and on an object store a "
              "rename copies the data. Use the store's own committer or a table format such as Delta or "
              "Iceberg, and write fewer files."};
}

Fix driver_fix(const DriverTime& time) {
  if (time.main == DriverPhase::planning) return planning_fix(time);
  if (time.main == DriverPhase::commit) return commit_fix(time);
  if (time.main == DriverPhase::start_up)
    return {.kind = "start-later",
            .title = "Look at what the job does before its first action",
            .explanation =
                "Usual causes are installing packages, downloads, listing files and waiting for input. Do "
                "those before the session is created, so that no executor is held meanwhile."};
  return {.kind = "unblock-driver",
          .title = time.is_one_pause ? "Look at what the job does at that point"
                                     : "Look at what the job does between actions",
          .explanation =
              "Usual causes are loops over collected rows, pandas work, calls to other systems, and building "
              "a large DataFrame step by step. Stop the session before work that does not need Spark."};
}

}  // namespace

void word_driver_time(const Run& run, const Found<DriverTime>& found, Finding& finding) {
  const DriverTime& time = found.facts;
  finding.title =
      fmt::format("For {}, {} of the run, the driver worked alone, above all {}.", human_time(found.lost_ms),
                  human_share(share_of(found.lost_ms, run.duration_ms())), what_driver_did(time));
  finding.explanation = "The log shows when the driver worked, but not on what. More executors will not help.";
  finding.evidence = {
      phases_line(time.phases),
      fmt::format("The {} {}, {}.",
                  time.pauses > 1 ? fmt::format("longest of {} such pauses is", human_count(time.pauses)) : "pause is",
                  human_time(time.longest.ms()), place_of_pause(found))};
  if (time.main == DriverPhase::planning && time.plan_nodes > 0)
    finding.evidence.push_back(
        fmt::format("That query's plan has {}{}.", counted(time.plan_nodes, "operator"),
                    time.files_read > 0 ? ", and reads " + counted(time.files_read, "file") : ""));
  if (time.main == DriverPhase::commit && time.files_written > 0)
    finding.evidence.push_back(fmt::format("That query wrote {}.", counted(time.files_written, "file")));
  finding.fixes = {driver_fix(time)};
}

}  // namespace skewscope
