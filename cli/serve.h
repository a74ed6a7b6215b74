// skewscope serve: runs the service until SIGTERM or SIGINT.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace skewscope {

struct ServeOptions {
  std::string config;
  std::optional<std::string> db;
  std::optional<std::string> host;
  std::optional<std::uint16_t> port;
  std::vector<std::string> watch;
  std::optional<std::string> webhook;
};

int run_serve(const ServeOptions& options);

}  // namespace skewscope
