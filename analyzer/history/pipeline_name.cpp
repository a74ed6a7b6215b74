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

std::string PipelineNaming::pipeline_of(const Application& app) const {
  if (const auto own = app.settings.find(pipeline_setting); own != app.settings.end() && !own->second.empty())
    return bounded_pipeline_name(own->second);
  for (const auto& [pattern, rewrite] : rules_) {
    std::array<re2::StringPiece, 10> groups;
    const int count = RE2::MaxSubmatch(rewrite) + 1;
    std::string name;
    if (pattern->Match(app.name, 0, app.name.size(), RE2::ANCHOR_BOTH, groups.data(), count) &&
        pattern->Rewrite(&name, rewrite, groups.data(), count))
      return bounded_pipeline_name(name);
  }
  return bounded_pipeline_name(databricks_job_of(app).value_or(without_run_marks(app.name)));
}

std::string PipelineNaming::fingerprint() const {
  std::string text;
  for (const auto& [pattern, name] : rules_) text += fmt::format("{}\n{}\n", pattern->pattern(), name);
  return text;
}

}  // namespace skewscope
