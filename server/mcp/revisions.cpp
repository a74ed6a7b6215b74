#include "server/mcp/revisions.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

constexpr std::string_view revision_key = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view client_capabilities_key = "io.modelcontextprotocol/clientCapabilities";

bool is_among_revisions(std::string_view revision, std::span<const std::string_view> revisions) {
  return std::ranges::count(revisions, revision) > 0;
}

RpcFault unsupported_revision(std::string_view requested) {
  std::vector<std::string_view> supported(stateless_revisions.begin(), stateless_revisions.end());
  supported.insert(supported.end(), handshake_revisions.begin(), handshake_revisions.end());
  return {.code = RpcError::unsupported_version,
          .message = "this protocol version is not supported",
          .write_data = [supported, requested = valid_utf8(requested)](JsonWriter& json) {
            json.field("supported", supported);
            json.field("requested", requested);
          }};
}

RpcFault missing_metadata(std::string_view key) {
  return {RpcError::invalid_parameters, fmt::format("params._meta needs {}", key)};
}

// A proxy may route by these headers, so they must say what the body says.
std::optional<RpcFault> mirrored_header_fault(const MaybeJson& request, const Request& http) {
  const std::string_view method = text_in(request["method"]);
  const auto mismatch = [](std::string_view header) {
    return RpcFault{RpcError::header_mismatch,
                    fmt::format("the header {} is missing, or differs from the body", header)};
  };
  if (http.header("mcp-protocol-version") != text_in(request["params"]["_meta"][revision_key]))
    return mismatch("MCP-Protocol-Version");
  if (http.header("mcp-method") != method) return mismatch("Mcp-Method");
  if (method == "tools/call" && http.header("mcp-name") != text_in(request["params"]["name"]))
    return mismatch("Mcp-Name");
  return std::nullopt;
}

}  // namespace

std::string_view agreed_revision(std::string_view wanted) {
  return is_among_revisions(wanted, handshake_revisions) ? wanted : handshake_revisions.front();
}

bool is_stateless(const MaybeJson& request) {
  return request["params"]["_meta"][revision_key].error() == simdjson::SUCCESS;
}

std::optional<RpcFault> revision_fault(const MaybeJson& request, const Request* http) {
  if (!is_stateless(request)) {
    const std::string_view named = http == nullptr ? "" : http->header("mcp-protocol-version");
    if (is_among_revisions(named, stateless_revisions)) return missing_metadata(revision_key);
    const bool is_agreed = named.empty() || is_among_revisions(named, handshake_revisions);
    if (is_agreed || text_in(request["method"]) == "initialize") return std::nullopt;
    return unsupported_revision(named);
  }
  const MaybeJson metadata = request["params"]["_meta"];
  if (!metadata[revision_key].is_string()) return missing_metadata(revision_key);
  if (auto fault = http == nullptr ? std::nullopt : mirrored_header_fault(request, *http)) return fault;
  const std::string_view claimed = text_in(metadata[revision_key]);
  if (!is_among_revisions(claimed, stateless_revisions)) return unsupported_revision(claimed);
  if (!metadata[client_capabilities_key].is_object()) return missing_metadata(client_capabilities_key);
  return std::nullopt;
}

}  // namespace skewscope
