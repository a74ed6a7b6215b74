#include "server/access.h"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>

#include "analyzer/error.h"
#include "server/http/listener.h"
#include "server/text.h"
#include "sources/http/url.h"

namespace skewscope {
namespace {

constexpr std::string_view session_cookie = "skewscope_session";

// The time taken depends on the secret's length alone, and not on how much of it was guessed.
bool equals_secret(std::string_view guess, std::string_view secret) {
  volatile std::size_t difference = guess.size() ^ secret.size();
  for (std::size_t at = 0; at < secret.size(); ++at)
    difference = difference | static_cast<unsigned char>(secret[at] ^ (at < guess.size() ? guess[at] : 0));
  return difference == 0;
}

bool is_among_secrets(std::string_view guess, const std::vector<std::string>& secrets) {
  return std::ranges::count_if(secrets, [&](const std::string& secret) { return equals_secret(guess, secret); }) > 0;
}

// "https://example.com:8443/skewscope" gives "https://example.com:8443".
std::string_view origin_of(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  return scheme_end == std::string_view::npos ? std::string_view() : url.substr(0, url.find('/', scheme_end + 3));
}

std::string_view authority_of(std::string_view origin) { return origin.substr(origin.rfind('/') + 1); }

std::string_view without_port(std::string_view authority) {
  return authority.starts_with('[') ? authority.substr(0, authority.find(']') + 1) : split_once(authority, ':').first;
}

// The form posts to the page's own address, so the link that was followed survives signing in.
Response sign_in_page(std::string_view notice) {
  constexpr std::string_view page =
      R"(<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">)"
      R"(<meta name="color-scheme" content="light dark"><title>Sign in to Skewscope</title>)"
      R"(<main style="font:16px system-ui;max-width:22em;margin:20vh auto;padding:1em"><h1>Skewscope</h1><p>{}</p>)"
      R"(<form method="post"><label>Token <input name="token" type="password" required autofocus></label> )"
      R"(<button>Sign in</button></form></main></html>)";
  return {401,
          "text/html; charset=utf-8",
          fmt::format(page, notice),
          {{"Content-Security-Policy",
            "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"},
           {"WWW-Authenticate", "Bearer"}}};
}

std::string_view bearer_token_of(const Request& request) {
  const auto [scheme, token] = split_once(request.header("authorization"), ' ');
  return boost::iequals(scheme, "Bearer") ? token : "";
}

// A browser asks this, without any token, before it lets a page send one.
Response preflight_response() {
  return {.status = 204,
          .headers = {{"Access-Control-Allow-Methods", "GET, POST, DELETE"},
                      {"Access-Control-Allow-Headers", "Authorization, Content-Type, If-None-Match"},
                      {"Access-Control-Max-Age", "600"}}};
}

void add_tokens_from(const char* variable, std::vector<std::string>& tokens) {
  const char* list = std::getenv(variable);
  for (const std::string_view token : split_at(list != nullptr ? list : "", ','))
    tokens.push_back(boost::trim_copy(std::string(token)));
}

}  // namespace

std::string random_id() {
  std::array<std::uint8_t, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) throw std::system_error(errno, std::generic_category());
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

void add_tokens_from_environment(AccessSettings& settings) {
  add_tokens_from("SKEWSCOPE_READ_TOKENS", settings.read_tokens);
  add_tokens_from("SKEWSCOPE_WRITE_TOKENS", settings.write_tokens);
}

Access::Access(AccessSettings settings, const std::string& listen_host, std::string_view public_url)
    : settings_(std::move(settings)),
      public_origin_(origin_of(public_url)),
      read_session_(random_id()),
      write_session_(random_id()) {
  if (!is_loopback_address(listen_host) && !settings_.has_tokens() && !settings_.trust_proxy) {
    throw Error(ErrorKind::usage, fmt::format("will not listen on {} without tokens", listen_host),
                "Set SKEWSCOPE_WRITE_TOKENS and SKEWSCOPE_READ_TOKENS, or access.trust_proxy in the settings file if "
                "a proxy in front checks every request");
  }
  constexpr std::size_t min_token_length = 16;
  const auto is_short = [](const std::string& token) { return token.size() < min_token_length; };
  if (std::ranges::any_of(settings_.read_tokens, is_short) || std::ranges::any_of(settings_.write_tokens, is_short)) {
    throw Error(ErrorKind::usage, fmt::format("a token is shorter than {} characters", min_token_length),
                "Make one with `openssl rand -hex 16`");
  }
  for (const std::string& origin : settings_.cors_origins) {
    if (origin.starts_with("http") && origin == origin_of(origin) && origin.find('*') == std::string::npos) continue;
    throw Error(ErrorKind::usage, fmt::format("access.cors_origins holds \"{}\", which is no origin", origin),
                "Write each like https://grafana.example.com, with no path and no wildcard");
  }
}

// Another site can point its own name at 127.0.0.1, and its pages then count as the service's own.
bool Access::is_own_host(std::string_view host_header) const {
  if (settings_.has_tokens() || (settings_.trust_proxy && public_origin_.empty())) return true;
  const std::string_view host = without_port(host_header);
  return host.empty() || names_loopback(host) || boost::iequals(host, without_port(authority_of(public_origin_)));
}

bool Access::is_cross_site(const Request& request) const {
  if (const std::string_view site = request.header("sec-fetch-site"); !site.empty()) {
    const bool follows_link = request.method == "GET" && request.header("sec-fetch-dest") == "document";
    return site != "same-origin" && site != "none" && !follows_link;
  }
  // Browsers send the header above only over TLS and to loopback.
  const std::string_view origin = request.header("origin");
  return !origin.empty() && !boost::iequals(origin, public_origin_) &&
         !boost::iequals(authority_of(origin), request.header("host"));
}

Access::Right Access::right_of_token(std::string_view token) const {
  const bool reads = is_among_secrets(token, settings_.read_tokens);
  if (is_among_secrets(token, settings_.write_tokens)) return Right::write;
  return reads ? Right::read : Right::none;
}

Access::Right Access::right_of(const Request& request) const {
  if (!settings_.has_tokens()) return Right::write;
  if (const std::string_view token = bearer_token_of(request); !token.empty()) return right_of_token(token);
  for (const std::string_view cookie : split_at(request.header("cookie"), ';')) {
    const auto [name, session] = split_once(cookie.substr(cookie.starts_with(' ') ? 1 : 0), '=');
    if (name != session_cookie) continue;
    if (equals_secret(session, write_session_)) return Right::write;
    if (equals_secret(session, read_session_)) return Right::read;
  }
  return Right::none;
}

// Never by the cookie, and never more than reading without a token: a listed site is not the user.
Access::Right Access::right_of_listed_site(const Request& request) const {
  if (!settings_.has_tokens()) return Right::read;
  return right_of_token(bearer_token_of(request));
}

Response Access::sign_in(const Request& request) const {
  const Parameters form = parse_parameters(request.body);
  const auto token = form.find("token");
  const Right right = token == form.end() ? Right::none : right_of_token(token->second);
  if (right == Right::none) return sign_in_page("That token is not known here.");
  const std::string cookie = fmt::format("{}={}; HttpOnly; SameSite=Lax{}", session_cookie,
                                         right == Right::write ? write_session_ : read_session_,
                                         public_origin_.starts_with("https:") ? "; Secure" : "");
  return {.status = 303, .headers = {{"Location", "./"}, {"Set-Cookie", cookie}}};
}

Exchange Access::begin(Request request, const Router& router) const {
  if (!is_own_host(request.header("host"))) {
    return Exchange::reply(
        error_response(403, "this service does not answer to that host name. Behind a proxy, set server.public_url"));
  }
  if (is_cross_site(request)) {
    const auto is_sender = [&](const std::string& origin) { return boost::iequals(origin, request.header("origin")); };
    if (std::ranges::any_of(settings_.cors_origins, is_sender))
      return begin_for_listed_site(std::move(request), router);
    return Exchange::reply(
        error_response(403, "requests from other web sites are refused, unless access.cors_origins lists them"));
  }
  if (settings_.has_tokens() && request.segments.empty() && request.method == "POST")
    return buffered_exchange(std::move(request), [this](const Request& form) { return sign_in(form); });
  const Right right = right_of(request);
  return begin_with(right, std::move(request), router);
}

Exchange Access::begin_for_listed_site(Request request, const Router& router) const {
  Headers headers = {{"Access-Control-Allow-Origin", std::string(request.header("origin"))},
                     {"Access-Control-Expose-Headers", "ETag, Location, Retry-After, X-Total-Count"}};
  const Right right = right_of_listed_site(request);
  Exchange exchange;
  try {
    exchange = request.method == "OPTIONS" ? Exchange::reply(preflight_response())
                                           : begin_with(right, std::move(request), router);
  } catch (const std::exception& error) {
    exchange = Exchange::reply(error_response(error));  // here, so that the page may read it
  }
  exchange.headers = std::move(headers);
  return exchange;
}

Exchange Access::begin_with(Right right, Request request, const Router& router) {
  if (right == Right::none) {
    if (request.segments.empty()) return Exchange::reply(sign_in_page("Sign in with a read or write token."));
    Response response =
        error_response(401, "a token is needed. Send it as \"Authorization: Bearer TOKEN\", or sign in");
    response.headers.emplace_back("WWW-Authenticate", "Bearer");
    return Exchange::reply(std::move(response));
  }
  // Assistants post every message, but their tools only read.
  const bool only_reads = request.method == "GET" || request.segments == std::vector<std::string>{"mcp"};
  if (right == Right::read && !only_reads)
    return Exchange::reply(error_response(403, "this request needs a write token"));
  return router.begin(std::move(request));
}

}  // namespace skewscope
