// Which revision of the protocol a message speaks. Up to 2025-11-25 a handshake settles that; since 2026-07-28 every
// request says so itself.
#pragma once

#include <array>

#include "server/http/message.h"
#include "server/mcp/rpc.h"

namespace skewscope {

constexpr std::array<std::string_view, 1> stateless_revisions = {"2026-07-28"};
// The newest first. They differ in nothing that these tools use. 2025-03-26 is absent because it requires batches.
constexpr std::array<std::string_view, 3> handshake_revisions = {"2025-11-25", "2025-06-18", "2024-11-05"};

// The reply to `initialize`: the wanted revision, or else the newest that has a handshake.
std::string_view agreed_revision(std::string_view wanted);

bool is_stateless(const MaybeJson& request);

// Why a request cannot be served under the revision that it claims. `http` is null on standard input.
std::optional<RpcFault> revision_fault(const MaybeJson& request, const Request* http);

}  // namespace skewscope
