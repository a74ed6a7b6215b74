#include "analyzer/diagnosis/word/file_words.h"

#include <fmt/format.h>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

std::string files_in_words(const SmallFiles& files) {
  return fmt::format("{} of {} on average", counted(files.count, "file"), human_bytes(files.bytes / files.count));
}

std::string tests_in_words(const Exprs& tests) {
  constexpr std::size_t max_bytes = 200;
  std::string text;
  for (const Expr& test : tests) text += (text.empty() ? "" : " AND ") + without_ids(test->text);
  return named(text, max_bytes);
}

Fix layout_fix(const Table& table, const std::string& columns) {
  std::string_view how =
      "Write it with partitionBy() if the column has few values. Otherwise sort by it when writing "
      "Parquet or ORC, so that each file's least and greatest values rule most files out.";
  if (table.format == "delta")
    how = "Use liquid clustering, or OPTIMIZE with ZORDER BY, so that Delta skips most files.";
  if (table.format == "iceberg")
    how = "Add a partition field or WRITE ORDERED BY, and run rewrite_data_files, so that Iceberg skips most files.";
  return {.kind = "cluster-table",
          .title = fmt::format("Partition or sort {} by {}", named(table.name), columns),
          .explanation = std::string(how)};
}

Fix deferred_rewrite_fix(const CopiedRows& rows) {
  if (rows.table.format == "delta") {
    return {.kind = "deletion-vectors",
            .title = "Turn on deletion vectors",
            .explanation =
                "With the table property `delta.enableDeletionVectors`, Delta marks the old rows and writes "
                "only the new ones. MERGE uses them from Delta 3.1, and every reader of the table must "
                "support them."};
  }
  constexpr std::array<std::string_view, 4> properties = {
      "`write.merge.mode`", "`write.update.mode`", "`write.delete.mode`", "`write.update.mode` or `write.delete.mode`"};
  return {.kind = "merge-on-read",
          .title = "Write only the changes",
          .explanation = fmt::format("On an Iceberg table of format version 2 or later, set the property {} to "
                                     "`merge-on-read`. Readers then apply the changes, so compact the table regularly.",
                                     name_in(properties, rows.command))};
}

}  // namespace

void word_small_files_read(const Run& /*run*/, const Found<SmallFiles>& found, Finding& finding) {
  const RunStage& stage = found.worst();
  const SmallFiles& files = found.facts;
  const std::string table = named(parse_scan((*stage.plan)[files.node]).name);
  finding.title = fmt::format("Stage {} read {} as {}.", stage.id(), table, files_in_words(files));
  finding.explanation = "Each file must be listed, opened and have its footer read, whatever it holds.";
  finding.evidence = {fmt::format("They hold {} in all.", human_bytes(files.bytes))};
  finding.fixes = {{.kind = "compact-files",
                    .title = fmt::format("Compact {} into about {}", table, counted(files.enough, "file")),
                    .explanation = "Use OPTIMIZE on Delta or rewrite_data_files on Iceberg, or rewrite the table. If "
                                   "each folder holds one small file, partition it more coarsely."}};
}

void word_small_files_written(const Run& /*run*/, const Found<SmallFiles>& found, Finding& finding) {
  const RunStage& stage = found.worst();
  const SmallFiles& files = found.facts;
  const std::string table = parse_write((*stage.plan)[files.node]).name;
  finding.title = fmt::format("Stage {} wrote {}{}.", stage.id(), table.empty() ? "" : named(table) + " as ",
                              files_in_words(files));
  finding.explanation = "Each file must be created and committed, and every later reader pays for it again.";
  finding.evidence = {
      fmt::format("They hold {} in all, from {}.", human_bytes(files.bytes), counted(stage.partitions(), "task"))};
  if (files.several_per_task) {
    finding.fixes = {{.kind = "fewer-files",
                      .title = "Repartition by the table's partition columns before writing",
                      .explanation = "Every task now writes a file into every folder. On Spark 3.2 or later, the "
                                     "REBALANCE hint with those columns also splits the large folders."}};
  } else {
    finding.fixes = {{.kind = "fewer-files",
                      .title = fmt::format("Call repartition({}) before writing", rounded(files.enough)),
                      .explanation = "Unlike coalesce(), it leaves the work before it parallel."}};
  }
}

void word_unpruned_scan(const Run& /*run*/, const Found<UnprunedScan>& found, Finding& finding) {
  const UnprunedScan& scan = found.facts;
  Exprs tests = scan.wrapped_tests;
  tests.insert(tests.end(), scan.plain_tests.begin(), scan.plain_tests.end());
  const bool is_database = scan.table.format == "jdbc";
  finding.title = fmt::format("Stage {} read {} of {} to keep {}.", found.worst().id(), counted(scan.rows_read, "row"),
                              named(scan.table.name), human_count(scan.rows_kept));
  finding.explanation =
      fmt::format("The filter {} {}, so Spark reads the rows and only then drops them.", tests_in_words(tests),
                  is_database ? "did not reach the database" : "prunes no partition");
  if (scan.bytes > 0)
    finding.evidence.push_back(fmt::format("The files that it opened hold {}.", human_bytes(scan.bytes)));
  if (scan.has_other_tests)
    finding.evidence.emplace_back(
        "The filter has other tests too, and the log does not say which of them drop the rows.");

  if (!scan.partition_columns.empty()) {
    finding.fixes.push_back({.kind = "filter-partitions",
                             .title = fmt::format("Filter on {} as well", named_list(scan.partition_columns)),
                             .explanation = "The table is partitioned by that. If the wanted rows lie in a few "
                                            "partitions, name them, and Spark opens no other."});
  }
  if (!scan.wrapped_tests.empty()) {
    finding.fixes.push_back(
        {.kind = "bare-column",
         .title = fmt::format("Compare {} without a function or a cast", named_list(paths_in(scan.wrapped_tests))),
         .explanation =
             fmt::format("Spark cannot hand {} to the source. Write it as a range of the column itself, with "
                         "constants of the column's own type.",
                         tests_in_words(scan.wrapped_tests))});
  }
  if (is_database) {
    finding.fixes.push_back({.kind = "filter-at-source",
                             .title = "Let the database filter",
                             .explanation = "Put the condition into the `query` or `dbtable` option."});
  } else {
    finding.fixes.push_back(layout_fix(scan.table, named_list(paths_in(tests))));
  }
}

void word_copied_rows(const Run& /*run*/, const Found<CopiedRows>& found, Finding& finding) {
  constexpr std::array<std::string_view, 4> commands = {"A MERGE", "An UPDATE", "A DELETE", "An UPDATE or DELETE"};
  const CopiedRows& rows = found.facts;
  finding.title = fmt::format("{}{} copied {} to change {}.", name_in(commands, rows.command),
                              rows.table.name.empty() ? "" : " on " + named(rows.table.name),
                              counted(rows.copied, "row"), human_count(rows.changed));
  finding.explanation =
      "A file is written again whole when one of its rows changes, and the changed rows are spread over many files.";
  if (rows.inserted > 0) finding.evidence.push_back(fmt::format("It also inserted {}.", counted(rows.inserted, "row")));
  finding.evidence.emplace_back(rows.is_counted ? "The counts are the command's own."
                                                : "The changed rows are those that its search for files matched, and "
                                                  "the copied rows are the rest of those files.");
  finding.fixes = {deferred_rewrite_fix(rows),
                   {.kind = "cluster-table",
                    .title = "Keep the rows that change together in few files",
                    .explanation = "Cluster or sort the table by the columns that the command matches on."}};
  if (rows.command == CopiedRows::Command::merge) {
    finding.fixes.push_back({.kind = "skip-unchanged",
                             .title = "Leave out source rows that change nothing",
                             .explanation = "A source row that equals its target still has its file rewritten."});
  }
}

}  // namespace skewscope
