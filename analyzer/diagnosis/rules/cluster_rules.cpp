// Rules about executors that had nothing to do.
#include <fmt/core.h>

#include <cmath>

#include "analyzer/diagnosis/advise/what_if.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/reporting.h"
#include "analyzer/diagnosis/rules/catalogue.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// Such an application waits by design, for a person or for data.
bool waits_for_input(const Run& run) {
  const SparkSettings settings = run.settings();
  const bool is_shared_cluster =
      settings.is_databricks() && !settings.text("spark.databricks.clusterUsageTags.clusterName").starts_with("job-");
  constexpr std::array shells = {"Spark shell", "PySparkShell", "pyspark-shell", "livy-session", "Zeppelin",
                                 "Thrift JDBC", "SparkSQL::",   "Spark Connect", "kyuubi"};
  return is_shared_cluster || std::ranges::any_of(run.app().jobs, &Job::streaming) ||
         std::ranges::any_of(shells, [&](std::string_view shell) { return contains(run.app().name, shell); });
}

struct Gap {
  double from_ms = 0;
  double ms = 0;
  const RunStage* next = nullptr;
};

// Between the first stage and the application's end.
std::vector<Gap> gaps_between_stages(const Run& run) {
  std::vector<const RunStage*> stages;
  for (const RunStage& stage : run.stages()) stages.push_back(&stage);
  if (stages.empty()) return {};
  std::ranges::sort(stages, {}, &RunStage::start_ms);
  std::vector<Gap> gaps;
  double busy_to_ms = stages.front()->start_ms;
  for (const RunStage* stage : stages) {
    if (stage->start_ms > busy_to_ms) gaps.push_back({busy_to_ms, stage->start_ms - busy_to_ms, stage});
    busy_to_ms = std::max(busy_to_ms, stage->end_ms);
  }
  if (run.app().completed && real(run.app().end_ms) > busy_to_ms)
    gaps.push_back({busy_to_ms, real(run.app().end_ms) - busy_to_ms});
  return gaps;
}

}  // namespace

void check_driver_time(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  if (waits_for_input(run)) return;
  const std::vector<Gap> gaps = gaps_between_stages(run);
  double idle_ms = 0;
  for (const Gap& gap : gaps) idle_ms += gap.ms;
  if (idle_ms < options["min_idle_share"] * run.duration_ms()) return;
  const auto severity = severity_of(run, options, idle_ms);
  if (!severity) return;
  const Gap& longest = *std::ranges::max_element(gaps, {}, &Gap::ms);
  Finding finding = longest.next != nullptr ? stage_finding(*longest.next, options.rule())
                                            : Finding{.rule = std::string(options.rule())};
  finding.severity = std::min(*severity, Severity::warning);
  finding.confidence = Confidence::medium;
  finding.lost_ms = rounded(idle_ms);
  finding.title = fmt::format("For {}, {} of the run, no task ran and the driver worked alone.", human_time(idle_ms),
                              human_share(idle_ms / run.duration_ms()));
  finding.explanation =
      "The log cannot show what it did: planning, listing or committing files, or the job's own code. More executors "
      "will not help.";
  finding.evidence = {fmt::format(
      "The longest of {} is {}, {}.", counted(real(gaps.size()), "pause"), human_time(longest.ms),
      longest.next != nullptr ? fmt::format("just before stage {} ({})", longest.next->id(), named(longest.next->label))
                              : "after the last stage")};
  const bool is_one_pause = longest.ms > idle_ms / 3;
  finding.fixes = {{.kind = "unblock-driver",
                    .title = is_one_pause ? "Look at what the job does at that point" : "Run fewer, larger queries",
                    .explanation = is_one_pause ? "Usual causes are loops over collected rows, pandas work, listing "
                                                  "many files, and committing by rename on an object store."
                                                : "Each small action pays for planning again. Combine them, or submit "
                                                  "independent ones from several threads."}};
  findings.push_back(std::move(finding));
}

void check_idle_cores(const Run& run, const RuleOptions& options, std::vector<Finding>& findings) {
  const double slots = run.peak_slots();
  if (run.settings().is_local() || slots < 2 || run.busy_ms() < options["min_busy_ms"]) return;
  // Skew idles the cluster too, and has a better cure than a smaller one.
  if (std::ranges::any_of(findings, [](const Finding& other) { return other.severity > Severity::info; })) return;
  double task_ms = 0;
  for (const RunStage& stage : run.stages()) task_ms += stage.task_ms;
  const double used_share = share_of(task_ms, run.slot_ms(real(run.app().start_ms), real(run.app().end_ms)));
  if (used_share <= 0 || used_share > options["max_used_share"]) return;
  const RunReplay replay(run);
  const double half_ms = replay.duration_ms(std::ceil(slots / 2));
  if (half_ms > 1.2 * run.duration_ms()) return;
  const bool scales = run.settings().flag(setting::dynamic_allocation) || run.settings().is_databricks();
  findings.push_back(
      {.rule = std::string(options.rule()),
       .confidence = Confidence::medium,
       .title = fmt::format("Tasks used {} of the cluster's core time.", human_share(used_share)),
       .explanation = "This costs money, not time.",
       .evidence = {fmt::format("On half of its {}, the run would take about {} in place of {}.",
                                counted(slots, "slot"), human_time(half_ms), human_time(run.duration_ms()))},
       .fixes = {{.kind = "fewer-executors",
                  .title = "Halve the executors",
                  .explanation = scales ? "Lower the most that the cluster may scale to."
                                        : fmt::format("Or turn on `{}`.", setting::dynamic_allocation)}}});
}

Rules cluster_rules() {
  return {
      {"driver-time", "The executors wait while the driver works alone",
       graded({{"min_idle_share", 0.4, "The share of the run in which no task ran."}}, 60'000, 0.1),
       in_one_step<check_driver_time>},
      {"idle-cores",
       "The cluster is larger than the job can use",
       {{"max_used_share", 0.3, "Task time over the cluster's core time."},
        {"min_busy_ms", 60'000, "How long tasks must have run. In less, start-up decides."}},
       in_one_step<check_idle_cores>},
  };
}

}  // namespace skewscope
