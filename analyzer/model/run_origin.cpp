#include "analyzer/model/run_origin.h"

#include <fmt/core.h>

#include "analyzer/model/text.h"

namespace skewscope {

bool RunOrigin::contradicts(const RunOrigin& other) const {
  return (start_ms && other.start_ms && start_ms != other.start_ms) ||
         (driver && other.driver && driver != other.driver);
}

RunOrigin origin_of(const Application& app) {
  RunOrigin origin;
  // Only the application's first event names its user. Without that event, the start is a guess.
  if (app.user.empty()) return origin;
  if (!has_damage(app.damage, DamageKind::stray_time)) origin.start_ms = app.start_ms;
  if (app.settings.empty()) return origin;
  std::string driver = app.name;
  for (const char* key : {"spark.databricks.clusterUsageTags.clusterId", "spark.driver.host", "spark.driver.port"}) {
    if (const auto found = app.settings.find(key); found != app.settings.end()) driver += "\n" + found->second;
  }
  origin.driver = lasting_hash(driver);
  return origin;
}

std::string namesake_id(const std::string& id, const RunOrigin& origin) {
  const std::int64_t hash = lasting_hash(fmt::format("{} {}", origin.start_ms.value_or(0), origin.driver.value_or(0)));
  return fmt::format("{}~{:08x}", id, static_cast<std::uint32_t>(hash));
}

}  // namespace skewscope
