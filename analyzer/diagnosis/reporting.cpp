#include "analyzer/diagnosis/reporting.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "analyzer/diagnosis/plan/operation.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

bool is_framework_frame(std::string_view frame) {
  constexpr std::array packages = {"org.apache.spark.", "java.",    "scala.", "sun.", "jdk.", "py4j.",
                                   "com.databricks.",   "io.delta."};
  return std::ranges::any_of(packages, [&](std::string_view package) { return frame.starts_with(package); });
}

// PySpark's DataFrame actions, and AQE's threads, leave a call site that names none of the user's code.
bool names_user_code(std::string_view call_site) {
  constexpr std::array internal = {"NativeMethodAccessorImpl",
                                   "CompletableFuture.java",
                                   "FutureTask.java",
                                   "ThreadPoolExecutor.java",
                                   "<unknown>",
                                   "DirectMethodHandle",
                                   "$anonfun$",
                                   "PythonRDD.scala"};
  return !call_site.empty() &&
         std::ranges::none_of(internal, [&](std::string_view name) { return contains(call_site, name); });
}

std::string call_site_of(const RunStage& stage) {
  constexpr std::size_t max_bytes = 200;
  if (stage.query != nullptr) {
    for (const auto line : std::views::split(stage.query->details.view(), '\n')) {
      const std::string_view frame(line.begin(), line.end());
      if (!frame.ends_with(')') || is_framework_frame(frame)) continue;
      // The Scala shell's wrapper classes say nothing.
      const std::size_t place = frame.rfind('(') + 1;
      return first_line(contains(frame, "$$iw") ? frame.substr(place, frame.size() - place - 1) : frame, max_bytes);
    }
    // Several lines are a notebook's cell or a SQL text, whose first line does not identify it.
    const std::string_view description = stage.query->description.view();
    if (names_user_code(description) && !contains(description, "\n")) return first_line(description, max_bytes);
  }
  return names_user_code(stage.main->name.view()) ? first_line(stage.main->name.view(), max_bytes) : "";
}

// Stages that ran side by side lose their time together.
double apart_share(const std::vector<const RunStage*>& stages) {
  if (stages.size() == 1) return 1;
  std::vector<std::pair<double, double>> spans;
  double total_ms = 0;
  for (const RunStage* stage : stages) {
    spans.emplace_back(stage->start_ms, stage->end_ms);
    total_ms += stage->end_ms - stage->start_ms;
  }
  return share_of(covered_ms(std::move(spans)), total_ms);
}

}  // namespace

std::optional<Severity> severity_of(const Run& run, const RuleOptions& options, double lost_ms) {
  // Ten minutes matter in a run of any length.
  constexpr double always_matters_ms = 600'000;
  const double warning_ms =
      std::max(options["min_lost_ms"], std::min(options["min_share"] * run.busy_ms(), always_matters_ms));
  if (lost_ms <= 0 || lost_ms < warning_ms / 3) return std::nullopt;
  if (lost_ms < warning_ms) return Severity::info;
  return lost_ms >= 2 * warning_ms && lost_ms >= run.busy_ms() / 3 ? Severity::critical : Severity::warning;
}

std::vector<Recurrence> fold_repeats(std::vector<StageLoss> losses) {
  constexpr std::ptrdiff_t max_apart = 3;
  std::ranges::sort(losses, {}, [](const StageLoss& loss) {
    return std::tuple(std::string_view(loss.stage->label), -loss.lost_ms, loss.stage->id());
  });
  std::vector<Recurrence> folded;
  for (auto first = losses.begin(); first != losses.end();) {
    const auto last = std::find_if(first, losses.end(),
                                   [&](const StageLoss& loss) { return loss.stage->label != first->stage->label; });
    for (auto loss = first; loss != last; ++loss) {
      if (loss == first || last - first <= max_apart) folded.push_back({.worst = *loss});
      folded.back().total_lost_ms += loss->lost_ms;
      folded.back().stages.push_back(loss->stage);
    }
    first = last;
  }
  for (Recurrence& recurrence : folded)
    recurrence.total_lost_ms =
        std::max(recurrence.worst.lost_ms, recurrence.total_lost_ms * apart_share(recurrence.stages));
  std::ranges::stable_sort(folded, std::greater(), &Recurrence::total_lost_ms);
  return folded;
}

std::string repeats_line(const Recurrence& recurrence) {
  if (recurrence.stages.size() < 2) return {};
  std::vector<std::string> ids;
  for (const RunStage* stage : std::span(recurrence.stages).subspan(1)) ids.push_back(std::to_string(stage->id()));
  return fmt::format("The same happens in {} that do the same work ({}). The time lost is their sum.",
                     counted(real(ids.size()), "more stage"), human_list(ids, 6));
}

Finding stage_finding(const RunStage& stage, std::string_view rule, NodeId node) {
  Finding finding{.rule = std::string(rule), .stage = stage.main->key, .call_site = call_site_of(stage)};
  if (stage.query != nullptr) finding.query_id = stage.query->id;
  if (stage.plan == nullptr || !stage.plan->is_final()) return finding;
  if (node == no_node) node = principal_node(*stage.plan, stage.fragment);
  if (node != no_node) finding.node = node;
  return finding;
}

std::string stage_subject(const RunStage& stage, NodeId node) {
  if (node == no_node && stage.plan != nullptr) node = principal_node(*stage.plan, stage.fragment);
  return fmt::format("Stage {}, {},", stage.id(), node == no_node ? named(stage.label) : phrase_of(*stage.plan, node));
}

void report_stages(const Run& run, const RuleOptions& options, std::vector<StageLoss> losses,
                   const std::function<void(const RunStage&, Finding&)>& describe, std::vector<Finding>& findings) {
  // More of one kind would only bury the others.
  constexpr std::size_t max_findings = 5;
  std::vector<Recurrence> folded = fold_repeats(std::move(losses));
  folded.resize(std::min(folded.size(), max_findings));
  for (const Recurrence& recurrence : folded) {
    const double lost_ms = std::min(recurrence.total_lost_ms, run.busy_ms());
    auto severity = severity_of(run, options, lost_ms);
    if (!severity && recurrence.worst.always_noted) severity = Severity::info;
    if (!severity) continue;
    Finding finding = stage_finding(*recurrence.worst.stage, options.rule());
    finding.severity = *severity;
    finding.confidence = Confidence::medium;
    finding.lost_ms = rounded(lost_ms);
    describe(*recurrence.worst.stage, finding);
    if (recurrence.stages.size() > 1) finding.evidence.push_back(repeats_line(recurrence));
    findings.push_back(std::move(finding));
  }
}

Fix settings_fix(std::string kind, std::string title, std::string explanation, Settings settings) {
  // Keys and values are Skewscope's own, never text from the log.
  Snippet pyspark{.language = "pyspark"};
  Snippet sql{.language = "sql"};
  Snippet conf{.language = "conf"};
  for (const auto& [key, value] : settings) {
    const std::string_view gap = conf.code.empty() ? "" : "\n";
    pyspark.code += fmt::format(R"({}spark.conf.set("{}", "{}"))", gap, key, value);
    sql.code += fmt::format("{}SET {}={};", gap, key, value);
    conf.code += fmt::format("{}--conf {}={}", conf.code.empty() ? "" : " \\\n", key, value);
  }
  // Only SQL settings can change in a running session.
  const bool in_session =
      std::ranges::all_of(settings, [](const auto& entry) { return entry.first.starts_with("spark.sql."); });
  Fix fix{.kind = std::move(kind), .title = std::move(title), .explanation = std::move(explanation)};
  if (!settings.empty()) fix.snippets = in_session ? std::vector{pyspark, sql, conf} : std::vector{conf};
  fix.settings = std::move(settings);
  return fix;
}

}  // namespace skewscope
