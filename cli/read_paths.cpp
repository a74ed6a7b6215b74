#include "cli/read_paths.h"

#include <fmt/core.h>

#include "analyzer/eventlog/read_log.h"
#include "analyzer/model/text.h"
#include "analyzer/report/document.h"
#include "cli/progress_bar.h"

namespace skewscope {

void complain(const std::string& problem) { fmt::print(stderr, "skewscope: {}\n", printable(valid_utf8(problem))); }

PathsRead read_paths(const std::vector<std::string>& paths, unsigned threads) {
  PathsRead result;
  const auto refuse = [&](const std::string& problem) {
    complain(problem);
    result.all_read = false;
  };

  std::vector<std::pair<std::string, std::vector<LogLocation>>> found;
  std::int64_t total_bytes = 0;
  for (const std::string& path : paths) {
    try {
      found.emplace_back(path, find_logs(path));
      for (const LogLocation& location : found.back().second) total_bytes += location.bytes();
    } catch (const Error& error) {
      refuse(path + " " + error.sentence());
    }
  }

  ProgressBar progress(total_bytes);
  const ReadOptions options{.threads = threads, .on_progress = [&](std::size_t bytes) { progress.advance(bytes); }};
  DistinctApplications distinct;
  for (const auto& [path, locations] : found) {
    bool any_outcome = false;
    const ReadSink sink{[&](Application&& app) {
                          any_outcome = true;
                          distinct.add(std::move(app));
                        },
                        [&](const Refusal& refusal) {
                          progress.clear();
                          any_outcome |= !refusal.stray;
                          refusal.stray ? complain("skipped: " + refusal.sentence()) : refuse(refusal.sentence());
                        }};
    for (const LogLocation& location : locations) read_log(location, options, sink);
    if (!any_outcome) refuse(path + " holds no Spark event log. Pass the folder that spark.eventLog.dir names");
  }
  result.applications = std::move(distinct.all());
  return result;
}

}  // namespace skewscope
