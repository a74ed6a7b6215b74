#include "tests/server/support/changed_logs.h"

#include "tests/support/logs.h"

namespace skewscope::test {

std::string rerun_of(const std::string& run, const std::string& id, int days_later, const std::string& name) {
  const Application& app = load_run(run);
  std::string text = text_of_run(run);
  const auto replace = [&](const std::string& field, const std::string& from, const std::string& to) {
    text.replace(text.find(field + from) + field.size(), from.size(), to);
  };
  replace(R"("App ID":")", app.id, id);
  if (!name.empty()) replace(R"("App Name":")", app.name, name);
  // A run is so short that all its times start with the same digits.
  const std::string logged = std::to_string(app.start_ms);
  const std::string time_start = "\":" + logged.substr(0, 5);
  for (std::size_t at = text.find(time_start); at != std::string::npos; at = text.find(time_start, at + 1)) {
    const auto time_ms = parse_integer(text.substr(at + 2, logged.size()));
    if (time_ms)
      text.replace(at + 2, logged.size(), std::to_string(*time_ms + (days_later * std::int64_t{86'400'000})));
  }
  return text;
}

}  // namespace skewscope::test
