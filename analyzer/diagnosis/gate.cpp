#include "analyzer/diagnosis/gate.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/diagnosis/rule.h"
#include "analyzer/error.h"

namespace skewscope {
namespace {

std::optional<Severity> severity_named(std::string_view name) {
  const auto* const found = std::ranges::find(severity_names, name);
  if (found == severity_names.end()) return std::nullopt;
  return static_cast<Severity>(found - severity_names.begin());
}

bool meets(const Finding& finding, const std::string& condition) {
  if (const auto severity = severity_named(condition)) return finding.severity >= *severity;
  const bool is_skew = finding.cause && is_data_skew(*finding.cause);
  if (condition == "any-skew") return is_skew;
  return finding.severity > Severity::info && (condition == "skew" ? is_skew : finding.rule == condition);
}

}  // namespace

Gate::Gate(std::vector<std::string> conditions) : conditions_(std::move(conditions)) {
  for (const std::string& condition : conditions_) {
    if (condition == "skew" || condition == "any-skew" || condition == "failed" || severity_named(condition) ||
        find_rule(condition) != nullptr)
      continue;
    throw Error(ErrorKind::usage, fmt::format("--fail-on: unknown condition \"{}\"", condition),
                "Use info, warning, critical, skew, any-skew, failed, or a rule that `skewscope explain` lists");
  }
}

std::vector<std::string> Gate::breaches(const Analysis& analysis) const {
  std::vector<std::string> found;
  if (analysis.outcome == RunOutcome::failed && std::ranges::count(conditions_, "failed") > 0)
    found.emplace_back("failed: the run failed");
  for (const Finding& finding : analysis.findings) {
    const auto met = std::ranges::find_if(conditions_, [&](const std::string& word) { return meets(finding, word); });
    if (met != conditions_.end()) found.push_back(fmt::format("{}: {}", *met, finding.title));
  }
  return found;
}

}  // namespace skewscope
