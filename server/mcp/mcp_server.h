// The Model Context Protocol, for assistants: JSON-RPC around five tools that only read. It keeps no session, so any
// transport will do.
#pragma once

#include "server/http/router.h"
#include "storage/run_library.h"

namespace skewscope {

// What the tools read: the REST handlers of runs and pipelines, and the runs themselves.
struct McpSources {
  const Router& router;
  RunLibrary& library;
};

// The reply to one message, on one line. A notification has none.
std::optional<std::string> answer_mcp_message(const std::string& message, const McpSources& sources);

// POST /mcp, the protocol's Streamable HTTP transport, with plain JSON replies.
void add_mcp_routes(Router& router, RunLibrary& library);

}  // namespace skewscope
