#include "analyzer/history/pipeline_name.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "analyzer/error.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

constexpr std::size_t max_pipeline_name_bytes = 200;

// Databricks calls every application "Databricks Shell", and a job's cluster "job-313-run-18".
std::optional<std::string> databricks_job_of(const Application& app) {
  static const RE2 job_cluster(R"(job-(\d+)-run-\d+(.*))");
  const auto cluster = app.settings.find("spark.databricks.clusterUsageTags.clusterName");
  if (app.name != "Databricks Shell" || cluster == app.settings.end()) return std::nullopt;
  std::string job;
  std::string task;
  return RE2::FullMatch(cluster->second, job_cluster, &job, &task) ? "job-" + job + task : cluster->second;
}

std::string bounded_pipeline_name(std::string_view name) {
  return name.empty() ? "unnamed" : first_line(name, max_pipeline_name_bytes);
}

// The 2 of "etl_step_2" counts no runs.
std::string without_counters(const std::string& name) {
  static const RE2 numbered_step(R"((?is)((?:.*[^\pL])?(?:step|stage|phase))([-_. #]+\d{1,2})((?:[^\pN].*)?))");
  static const RE2 rest_of_date(R"([-/.:]\d\d[-/.:]\d.*)");
  std::string head;
  std::string number;
  std::string rest;
  if (!RE2::FullMatch(name, numbered_step, &head, &number, &rest) || RE2::FullMatch(rest, rest_of_date))
    return without_run_marks(name);
  // A letter stands in for the head, so that the separator after the number stays.
  return without_run_marks(head) + number + without_run_marks("x" + rest).substr(1);
}

bool is_shared_name(const std::string& application, const std::string& pipeline) {
  static const RE2 common(
      R"((?i)(?:py)?spark[-_ ]?(?:shell|sql.*|connect.*|app|application|job|session)?|sparkr|sparklyr)"
      R"(|databricks shell|zeppelin|livy-session|thrift.*|unnamed|(?:my[-_ ]?)?(?:app|job|main|script|test))"
      R"((?:\.py)?)");
  static const RE2 small_number(R"(\pL[-_ #.]+\d{1,3}(?:$|[-_ .](?:\pL|\d{4})))");
  const bool is_databricks_job = application == "Databricks Shell" && pipeline.starts_with("job-");
  return !is_databricks_job &&
         (RE2::FullMatch(application, common) || RE2::FullMatch(pipeline, common) ||
          (RE2::PartialMatch(application, small_number) && !RE2::PartialMatch(pipeline, small_number)));
}

}  // namespace

std::string without_run_marks(std::string_view text) {
  // A mark stands between separators, so "q72" and "s3" stay. Six digits or more are a mark anywhere.
  static const RE2 mark(R"((?i)(^|[-_.:#/=+@ ]+|[(\[])(?:[[:xdigit:]]{8}(?:[-_][[:xdigit:]]{4}){3}[-_][[:xdigit:]]{12})"
                        R"(|\d{4}-?\d\d-?\d\dT[\d:.]+Z?|\d+|[[:xdigit:]]{12,}|[a-f]*\d[[:xdigit:]]{6,})($|[^\pL\pN]))");
  static const RE2 long_number(R"(\d{6,})");
  static const RE2 leftovers(R"( ?(?:\(\)|\[\])|^[-_.:#/=+@ ]+|[-_.:#/=+@ ]+$)");
  static const RE2 separator_after_bracket(R"(([(\[])[-_.:#/=+@ ]+)");
  std::string rest(text.substr(0, 4 * max_pipeline_name_bytes));
  rest = valid_utf8(rest);
  std::array<re2::StringPiece, 3> found;
  while (mark.Match(rest, 0, rest.size(), RE2::UNANCHORED, found.data(), found.size())) {
    const bool after_bracket = found[1] == "(" || found[1] == "[";
    const auto start = static_cast<std::size_t>(found[0].data() - rest.data()) + (after_bracket ? 1 : 0);
    rest.erase(start, static_cast<std::size_t>(found[2].data() - rest.data()) - start);
  }
  RE2::GlobalReplace(&rest, long_number, "");
  RE2::GlobalReplace(&rest, separator_after_bracket, R"(\1)");
  RE2::GlobalReplace(&rest, leftovers, "");
  return rest;
}

void PipelineNaming::add_rule(const std::string& pattern, const std::string& name) {
  if (pattern.empty() || name.empty()) throw Error(ErrorKind::usage, "a pipeline needs a pattern to match, and a name");
  auto compiled = std::make_shared<const RE2>(pattern, RE2::Quiet);
  std::string problem = compiled->error();
  if (!compiled->ok() || !compiled->CheckRewriteString(name, &problem))
    throw Error(ErrorKind::usage, "the pipeline's pattern and name will not do: " + problem);
  rules_.emplace_back(std::move(compiled), name);
}

JobName PipelineNaming::name_of(const Application& app) const {
  if (const auto own = app.settings.find(pipeline_setting); own != app.settings.end() && !own->second.empty())
    return {bounded_pipeline_name(own->second), NameKind::given};
  for (const auto& [pattern, rewrite] : rules_) {
    std::array<re2::StringPiece, 10> groups;
    const int count = RE2::MaxSubmatch(rewrite) + 1;
    std::string name;
    if (pattern->Match(app.name, 0, app.name.size(), RE2::ANCHOR_BOTH, groups.data(), count) &&
        pattern->Rewrite(&name, rewrite, groups.data(), count))
      return {bounded_pipeline_name(name), NameKind::given};
  }
  const std::string name = bounded_pipeline_name(databricks_job_of(app).value_or(without_counters(app.name)));
  return {name, is_shared_name(app.name, name) ? NameKind::shared : NameKind::own};
}

std::string PipelineNaming::fingerprint() const {
  std::string text;
  for (const auto& [pattern, name] : rules_) text += fmt::format("{}\n{}\n", pattern->pattern(), name);
  return text;
}

}  // namespace skewscope
