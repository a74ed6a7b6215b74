#include "analyzer/diagnosis/word/call_site.h"

#include <algorithm>
#include <ranges>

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

}  // namespace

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

}  // namespace skewscope
