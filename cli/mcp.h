// `skewscope mcp`: the tools for assistants, on standard input and output.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace skewscope {

struct McpOptions {
  std::vector<std::string> paths;  // logs to offer instead of a database
  std::optional<std::string> db;
  std::string config;
};

int run_mcp(const McpOptions& options);

}  // namespace skewscope
