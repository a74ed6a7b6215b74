// The tools that assistants call. docs/mcp.md describes them.
#pragma once

#include "server/mcp/mcp_server.h"

namespace skewscope {

struct ToolParameter {
  std::string_view name;
  std::string_view meaning;
  bool required = false;
  std::optional<std::int64_t> max;  // it is a whole number, from 0 to this; otherwise it is text
  std::span<const std::string_view> choices;
};

struct Tool {
  std::string_view name;
  std::string_view purpose;
  std::vector<ToolParameter> parameters;
  // The arguments are the request's query parameters, already checked against the list above. Throws Error.
  std::string (*call)(const Request& arguments, const McpSources& sources);
};

const std::vector<Tool>& mcp_tools();

}  // namespace skewscope
