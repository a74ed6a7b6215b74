#include "analyzer/diagnosis/word/join_words.h"

#include <fmt/core.h>

#include "analyzer/diagnosis/plan/lineage.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/word/code/rewrites.h"
#include "analyzer/diagnosis/word/findings.h"
#include "analyzer/diagnosis/word/fixes.h"

namespace skewscope {

void word_missed_broadcast(const Run& run, const Found<MissedBroadcast>& found, Finding& finding) {
  const RunStage& stage = found.worst();
  const MissedBroadcast& missed = found.facts;
  const std::string table = named(table_of(*stage.plan, stage.plan->input(missed.join, missed.small_side)));
  finding.title = fmt::format("{} shuffled {} to meet {}.", stage_subject(found), human_bytes(missed.big_bytes),
                              human_bytes(missed.fit.bytes));
  finding.explanation =
      fmt::format("Broadcasting {} would spare the large side its shuffle and sort. `{}` is {}.", table,
                  setting::broadcast_threshold, named(run.settings(stage.query).text(setting::broadcast_threshold)));
  finding.evidence = {
      "The time lost counts only writing, fetching and sorting the large side, so the gain may be greater."};
  finding.fixes = {{.kind = "broadcast",
                    .title = "Broadcast " + table,
                    .explanation = missed.fit.in_words(),
                    .snippets = broadcast_code(code_target(run, stage), missed.join, missed.small_side)}};
}

void word_large_broadcast(const Run& /*run*/, const Found<LargeBroadcast>& found, Finding& finding) {
  const RunStage& stage = found.worst();
  const LargeBroadcast& size = found.facts;
  finding.title = fmt::format("The broadcast of {} after stage {} is {}.", named(table_of(*stage.plan, stage.fragment)),
                              stage.id(), human_bytes(size.bytes));
  finding.explanation =
      "The driver builds it alone while the executors wait, and each of them keeps a copy. At 8 GiB the query fails.";
  finding.evidence = {fmt::format("That is {} of a {} heap.", human_share(share_of(size.bytes, size.heap_bytes)),
                                  human_bytes(size.heap_bytes))};
  finding.fixes = {{.kind = "shrink-broadcast",
                    .title = "Select and filter before broadcasting, or shuffle this join",
                    .explanation = fmt::format("Remove the hint, or use the MERGE hint if Spark chose this by itself: "
                                               "it compares `{}` with the size of the compressed files.",
                                               setting::broadcast_threshold)}};
}

void word_loop_join(const Run& /*run*/, const Found<LoopJoin>& found, Finding& finding) {
  constexpr std::size_t max_condition_bytes = 200;
  const PlanIndex& plan = *found.worst().plan;
  const LoopJoin& loop = found.facts;
  const Expr condition = read_join(plan, loop.node).condition;
  finding.title = fmt::format("{} compared about {} of rows.", stage_subject(found), counted(loop.pairs(), "pair"));
  finding.explanation =
      "With no equality to hash on, Spark pairs every row with every other, so the time grows with the product of the "
      "two sides.";
  finding.evidence = {
      condition ? fmt::format("Its condition is {}.", named(without_ids(condition->text), max_condition_bytes))
                : "It has no condition.",
      fmt::format("It kept {}.", counted(real(plan.total(loop.node, SqlMetric::output_rows).value_or(0)), "row"))};
  finding.fixes = {{.kind = "add-equality",
                    .title = "Give the join an equality",
                    .explanation = "For a range, join on a bin as well: floor(value / width) on one side, and each bin "
                                   "that the range touches on the other. Split an OR into a union of joins, and write "
                                   "NOT IN as NOT EXISTS. With no condition, check for a forgotten key."}};
}

}  // namespace skewscope
