#include "cli/analyze.h"

#include <fmt/core.h>

#include "analyzer/eventlog/read_log.h"
#include "analyzer/report/json_report.h"
#include "cli/exit_status.h"

namespace skewscope {

std::vector<std::string> report_formats() { return {"text", "json"}; }

int run_analyze(const AnalyzeOptions& options) {
  DistinctApplications apps;
  int status = exit_ok;
  for (const std::string& path : options.paths) {
    for (const LogLocation& location : find_logs(path)) {
      read_log(location, {.threads = options.threads},
               {[&](Application&& app) { apps.add(std::move(app)); },
                [&](const Refusal& refusal) {
                  fmt::print(stderr, "skewscope: {}\n", refusal.sentence());
                  if (!refusal.stray) status = exit_bad_input;
                }});
    }
  }
  JsonWriter json(stdout);
  json.object([&] {
    json.key("applications");
    json.begin_array();
    for (const Application& app : apps.all()) write_report(json, app, analyze(app));
    json.end_array();
  });
  json.flush();
  return status;
}

}  // namespace skewscope
