// Which runs are runs of one job.
#pragma once

#include <memory>

#include "analyzer/model/application.h"

namespace re2 {
class RE2;
}

namespace skewscope {

// A job can name its own pipeline with this Spark setting.
constexpr std::string_view pipeline_setting = "spark.skewscope.pipeline";

// Without the dates, times, ids and counters that differ from run to run: "orders_2026-12-01" gives "orders".
std::string without_run_marks(std::string_view text);

enum class NameKind : std::uint8_t {
  given,   // by a setting or a rule: all runs under it are one pipeline
  own,     // most likely one job's
  shared,  // a shell's default, or told from others only by a small number
};

struct JobName {
  std::string text;
  NameKind kind = NameKind::own;
};

class PipelineNaming {
 public:
  // Applications whose whole name matches go under `name`, in which \1 is the first group. Throws at a bad pattern.
  void add_rule(const std::string& pattern, const std::string& name);

  JobName name_of(const Application& app) const;

  // Differs whenever a name could.
  std::string fingerprint() const;

 private:
  std::vector<std::pair<std::shared_ptr<const re2::RE2>, std::string>> rules_;
};

}  // namespace skewscope
