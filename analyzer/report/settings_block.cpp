#include "analyzer/report/settings_block.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/report/document.h"

namespace skewscope {
namespace {

// A line break in a name from the log would end the comment.
std::string comment_line(const std::string& text) { return "# " + printable(text) + "\n"; }

// Why a fix's lines stay comments, or nothing if they are to be set.
std::string reason_to_hold_back(const Finding& finding, const Fix& fix, const Settings& chosen) {
  for (const auto& [key, value] : fix.settings) {
    if (const auto other = chosen.find(key); other != chosen.end() && other->second != value)
      return fmt::format("Not set, because a finding above needs {} at {}. Set it for this query alone.", key,
                         other->second);
  }
  return finding.severity == Severity::info ? "Not set, because this is only a note." : "";
}

}  // namespace

std::string settings_block(const std::vector<Finding>& findings) {
  std::string block;
  Settings chosen;
  for (const Finding& finding : findings) {
    // A finding's fixes are alternatives, and a fix's settings work only together.
    const auto fix = std::ranges::find_if(finding.fixes, [](const Fix& each) { return !each.settings.empty(); });
    if (fix == finding.fixes.end()) continue;
    block += (block.empty() ? "" : "\n") + comment_line(finding.title) + comment_line("Fix: " + fix->title + ".");
    if (fix != finding.fixes.begin())
      block += comment_line("The report's first choice is no setting: " + finding.fixes.front().title + ".");
    const std::string held_back = reason_to_hold_back(finding, *fix, chosen);
    if (!held_back.empty()) block += comment_line(held_back);
    for (const auto& [key, value] : fix->settings) {
      if (!held_back.empty()) block += comment_line(fmt::format("{} {}", key, value));
      else if (chosen.emplace(key, value).second) block += fmt::format("{} {}\n", key, value);
      else block += comment_line(key + " is set above.");
    }
  }
  return block;
}

}  // namespace skewscope
