// What tells apart two applications that Spark gave one id, as when two clusters start in the same second.
#pragma once

#include "analyzer/model/application.h"

namespace skewscope {

// Each is missing where the log does not say.
struct RunOrigin {
  std::optional<std::int64_t> start_ms;
  std::optional<std::int64_t> driver;  // a hash of its name, cluster, host and port

  bool contradicts(const RunOrigin& other) const;
};

RunOrigin origin_of(const Application& app);

// "app-20261201030000-0000~5f3a09c1": the id of a run whose own is taken. It is the same wherever it is made.
std::string namesake_id(const std::string& id, const RunOrigin& origin);

}  // namespace skewscope
