#include "analyzer/diagnosis/word/loop_words.h"

#include <fmt/core.h>

#include "analyzer/diagnosis/prose.h"

namespace skewscope {
namespace {

std::string what_turns_do(const ActionLoop& loop) {
  using enum ActionLoop::Kind;
  switch (loop.kind) {
    case one_table:
      return "actions on " + named(loop.table);
    case writes:
      return "writes";
    case opens:
      return "actions that open tables";
    case commands:
      return "commands";
    default:
      return "actions";
  }
}

Fix combining_fix(ActionLoop::Kind kind) {
  using enum ActionLoop::Kind;
  switch (kind) {
    case one_table:
      return {.kind = "one-aggregate",
              .title = "Compute all the results in one aggregate",
              .explanation =
                  "A loop over values becomes a groupBy, in which a value without rows gives no row. A loop "
                  "over columns becomes one agg() with an expression for each.",
              .snippets = {{"pyspark",
                            "rows = <the DataFrame>.groupBy(\"<the column that the loop filters on>\")"
                            ".agg(<what each turn computes>).collect()"}}};
    case writes:
      return {.kind = "one-write",
              .title = "Write once",
              .explanation =
                  "Union the parts, or drop the loop's filter and let partitionBy() make a folder for each "
                  "value."};
    case opens:
      return {.kind = "open-once",
              .title = "Give each read its schema, or read all the paths in one call",
              .explanation =
                  "Spark runs a job to learn the schema of each path that it is given. Tables in a catalog "
                  "need none."};
    case commands:
      return {.kind = "one-command",
              .title = "Combine the commands",
              .explanation = "One ALTER TABLE can add many partitions, and one INSERT can take many rows."};
    case rdds:
      return {.kind = "one-aggregate",
              .title = "Compute all the results in one pass",
              .explanation = "Key the records by the loop's value, and use aggregateByKey() or countByKey()."};
    case many_tables:
      break;
  }
  return {.kind = "one-union",
          .title = "Union the queries, and run one action",
          .explanation = "Give each a literal column that says which it is. Spark then runs them side by side."};
}

Fix threads_fix() {
  return {.kind = "run-in-threads",
          .title = "Or run the turns side by side",
          .explanation = "This is right only if no turn needs what another one does.",
          .snippets = {{"pyspark",
                        "from concurrent.futures import ThreadPoolExecutor\n\n"
                        "with ThreadPoolExecutor(8) as pool:\n"
                        "    results = list(pool.map(<a function for one turn>, <the loop's values>))"}}};
}

}  // namespace

void word_many_actions(const Run& /*run*/, const Found<ActionLoop>& found, Finding& finding) {
  const ActionLoop& loop = found.facts;
  finding.title =
      fmt::format("A loop ran {} small {} in {}, and about {} of that was overhead.", human_count(loop.actions),
                  what_turns_do(loop), human_time(covered_ms(loop.spans)), human_time(found.lost_ms));
  finding.explanation =
      "Each action is planned, scheduled and awaited on its own, and most of the cluster waits meanwhile. More "
      "executors will not help.";
  finding.evidence = {fmt::format("The median action took {}.", human_time(loop.median_ms)),
                      fmt::format("The driver worked alone for {}, and {} went to idle slots and to starting tasks.",
                                  human_time(loop.driver_ms), human_time(loop.idle_ms))};
  if (loop.repeated_ms >= 1)
    finding.evidence.push_back(
        fmt::format("Another {} went to reading or computing the same rows again.", human_time(loop.repeated_ms)));
  finding.fixes = {combining_fix(loop.kind), threads_fix()};
}

}  // namespace skewscope
