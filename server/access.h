// Who may ask what: tokens, browser sign-in, and the checks that keep other web sites out.
#pragma once

#include "server/http/router.h"
#include "server/sessions.h"

namespace skewscope {

struct AccessSettings {
  std::vector<std::string> read_tokens;
  std::vector<std::string> write_tokens;
  std::vector<std::string> cors_origins;  // other web sites whose pages may call the API
  bool trust_proxy = false;               // a proxy in front does the checking

  bool has_tokens() const { return !read_tokens.empty() || !write_tokens.empty(); }
};

// From SKEWSCOPE_READ_TOKENS and SKEWSCOPE_WRITE_TOKENS, separated by commas. No flag takes a token.
void add_tokens_from_environment(AccessSettings& settings);

class Access {
 public:
  // Throws when the settings would leave the service open to the network. public_url may be empty.
  Access(AccessSettings settings, const std::string& listen_host, std::string_view public_url);

  // Passes the request to the router, or refuses it.
  Exchange begin(Request request, const Router& router);

  // What the sender may do, and signing out.
  void add_session_routes(Router& router);

 private:
  bool is_own_host(std::string_view host_header) const;
  bool is_cross_site(const Request& request) const;
  Right right_of_token(std::string_view token) const;
  Right right_of(const Request& request);
  Right right_of_listed_site(const Request& request) const;
  Exchange begin_for_listed_site(Request request, const Router& router) const;
  static Exchange begin_with(Right right, Request request, const Router& router);
  Response sign_in(const Request& request);
  void end_session_of(const Request& request);

  AccessSettings settings_;
  std::string public_origin_;
  Sessions sessions_;
};

}  // namespace skewscope
