#include "server/alerts/destination.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "analyzer/error.h"
#include "analyzer/history/job_traits.h"
#include "server/text.h"
#include "sources/http/url.h"

namespace skewscope {
namespace {

// Only a bare address, so that none can carry a second command or header.
bool is_bare_mail_address(const std::string& text) {
  return std::ranges::count(text, '@') == 1 && text.find_first_of(" <>,;\"") == std::string::npos &&
         text == without_control_characters(text);
}

std::string_view problem_with(const Destination& destination) {
  const std::string scheme = parse_url(destination.url).scheme;
  if (destination.token != without_control_characters(destination.token)) return "has a control character in its token";
  if (destination.type != DestinationType::email)
    return scheme == "http" || scheme == "https" ? "" : "needs an http:// or https:// url";
  if (scheme != "smtp" && scheme != "smtps") return "needs an smtp:// or smtps:// url";
  const bool is_addressed = is_bare_mail_address(destination.from) && !destination.to.empty() &&
                            std::ranges::all_of(destination.to, is_bare_mail_address);
  return is_addressed ? "" : "needs `from` and `to`, as bare addresses such as ops@example.com";
}

}  // namespace

bool Destination::takes(const std::string& pipeline, Severity severity) const {
  const std::string shared(shared_name_of(pipeline));
  const auto matches = [&](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), pipeline.c_str(), 0) == 0 || ::fnmatch(pattern.c_str(), shared.c_str(), 0) == 0;
  };
  return severity >= min_severity && (pipelines.empty() || std::ranges::any_of(pipelines, matches));
}

void AlertSettings::add(Destination destination) {
  if (destination.name.empty()) throw Error(ErrorKind::usage, "a destination needs a name");
  const std::string_view problem = find(destination.name) != nullptr ? "is named twice" : problem_with(destination);
  if (!problem.empty()) throw Error(ErrorKind::usage, fmt::format("destination \"{}\" {}", destination.name, problem));
  destinations.push_back(std::move(destination));
}

const Destination* AlertSettings::find(std::string_view name) const {
  const auto found = std::ranges::find(destinations, name, &Destination::name);
  return found == destinations.end() ? nullptr : &*found;
}

}  // namespace skewscope
