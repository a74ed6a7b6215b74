#include <doctest/doctest.h>
#include <fmt/core.h>

#include "analyzer/error.h"
#include "analyzer/model/text.h"
#include "tests/server/support/test_service.h"

namespace skewscope::test {
namespace {

constexpr const char* with_tokens =
    "[access]\nread_tokens = ['reader-0123456789']\nwrite_tokens = ['writer-0123456789']\n";

}  // namespace

TEST_CASE("on loopback, other sites and foreign host names are refused") {
  const TestService service;
  for (const char* host : {"localhost:9", "127.0.0.2", "[::1]:80"})
    CHECK(service.with(fmt::format("Host: {}", host)).get("runs").status == 200);
  for (const char* host : {"other.example", "127.0.0.1.other.example", "localhost.other.example:80"})
    CHECK(service.with(fmt::format("Host: {}", host)).get("runs").status == 403);

  for (const char* header : {"Origin: https://other.example", "Origin: null", "Origin: http://127.0.0.1:1",
                             "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"}) {
    CAPTURE(header);
    CHECK(service.with(header).request("POST", "imports", "x").status == 403);
    CHECK(service.with(header).get("runs").status == 403);
  }
  CHECK(service.json("imports")["total"].number() == 0);

  const Client link = service.with("Sec-Fetch-Site: cross-site").with("Sec-Fetch-Dest: document");
  CHECK(link.get("runs").status == 200);
  CHECK(link.request("POST", "imports", "x").status == 403);
  CHECK(service.with("Origin: " + service.service().url()).request("POST", "imports", "x").status == 202);
}

TEST_CASE("behind a proxy, the public address is the service's own") {
  const TestService service("[server]\npublic_url = 'https://tools.example/skewscope/'");
  CHECK(service.with("Host: tools.example").get("runs").status == 200);
  CHECK(service.with("Origin: https://tools.example").get("runs").status == 200);
  CHECK(service.with("Origin: http://tools.example").get("runs").status == 403);
}

TEST_CASE("a listed site may read, and write only with a token that it sends itself") {
  const std::string listing = "cors_origins = ['https://charts.example']\n";
  const std::string origin = "Origin: https://charts.example";
  TestService service("[access]\n" + listing);
  for (const char* path : {"runs", "runs?limit=x", "nothing"})
    CHECK(service.with(origin).get(path).headers.at("access-control-allow-origin") == "https://charts.example");
  CHECK(service.with(origin).with("Sec-Fetch-Site: cross-site").get("runs").status == 200);
  CHECK(service.with(origin).request("POST", "imports", "x").status == 403);
  CHECK(service.with(origin + ".other.example").get("runs").status == 403);
  CHECK_FALSE(service.get("runs").headers.contains("access-control-allow-origin"));

  service.restart(with_tokens + listing);
  const Client site = service.with(origin);
  CHECK(contains(site.request("OPTIONS", "runs").headers.at("access-control-allow-headers"), "Authorization"));
  const std::string cookie = service.request("POST", "/", "token=writer-0123456789").headers.at("set-cookie");
  CHECK(site.with("Cookie: " + cookie.substr(0, cookie.find(';'))).get("runs").status == 401);
  CHECK(site.with("Authorization: Bearer writer-0123456789").request("POST", "imports", "x").status == 202);
  for (const char* wrong : {"*", "https://charts.example/", "charts.example", "null"})
    CHECK_THROWS_AS(Access({.cors_origins = {wrong}}, "127.0.0.1", ""), Error);
}

TEST_CASE("any other address needs tokens, or a proxy that checks") {
  const auto access_on = [](const char* host, const AccessSettings& settings) {
    const Access access(settings, host, "");
  };
  CHECK_THROWS_WITH_AS(access_on("0.0.0.0", {}), "will not listen on 0.0.0.0 without tokens", Error);
  CHECK_THROWS_AS(access_on("::", {}), Error);
  CHECK_THROWS_WITH(access_on("0.0.0.0", {.write_tokens = {"short"}}), "a token is shorter than 16 characters");
  CHECK_NOTHROW(access_on("0.0.0.0", {.trust_proxy = true}));
  CHECK_NOTHROW(access_on("0.0.0.0", {.read_tokens = {"reader-0123456789"}}));
  CHECK_NOTHROW(access_on("::1", {}));
}

TEST_CASE("with tokens, every route needs one, and every writing route a write token") {
  const TestService service(with_tokens);
  const Client reader = service.with("Authorization: Bearer reader-0123456789");
  const Client writer = service.with("Authorization: bearer writer-0123456789");
  REQUIRE(service.service().router().routes().size() > 10);
  for (const Route& route : service.service().router().routes()) {
    CAPTURE(route.pattern);
    const bool styles_sign_in = route.pattern == "/app.css" || route.pattern == "/icon.svg";
    CHECK(service.request(route.method, route.pattern).status == (styles_sign_in ? 200 : 401));
    CHECK((reader.request(route.method, route.pattern).status == 403) ==
          (route.method != "GET" && route.pattern != "/mcp" && route.pattern != "/api/v1/session"));
    const int status = writer.request(route.method, route.pattern).status;
    CHECK((status != 401 && status != 403));
  }
  for (const char* guess : {"", "writer-012345678", "writer-01234567890"})
    CHECK(service.with(fmt::format("Authorization: Bearer {} ", guess)).get("runs").status == 401);
  CHECK(service.get("runs?token=writer-0123456789").status == 401);
}

TEST_CASE("a browser signs in for a cookie that holds no token") {
  const TestService service(std::string(with_tokens) + "[server]\npublic_url = 'https://tools.example'");
  CHECK(contains(service.get("/").body, "method=\"post\""));
  CHECK_FALSE(service.request("POST", "/", "token=wrong").headers.contains("set-cookie"));

  const auto signed_in = [&](const std::string& token) {
    const std::string cookie = service.request("POST", "/", "token=" + token).headers.at("set-cookie");
    CHECK(cookie.ends_with("; HttpOnly; SameSite=Lax; Secure"));
    CHECK_FALSE(contains(cookie, token));
    return service.with("Cookie: theme=dark; " + cookie.substr(0, cookie.find(';')));
  };
  const Client reader = signed_in("reader-0123456789");
  const Client writer = signed_in("writer-0123456789");
  CHECK(reader.get("runs").status == 200);
  CHECK(reader.request("POST", "imports", "x").status == 403);
  CHECK(writer.request("POST", "imports", "x").status == 202);
  CHECK(writer.with("Origin: https://other.example").request("POST", "imports", "x").status == 403);
  CHECK(service.with("Cookie: skewscope_session=").get("runs").status == 401);
}

TEST_CASE("each sign-in is a session of its own, which can be ended") {
  const TestService service(with_tokens);
  const auto signed_in = [&](const Client& browser, const std::string& token) {
    const std::string cookie = browser.request("POST", "/", "token=" + token).headers.at("set-cookie");
    return service.with("Cookie: " + cookie.substr(0, cookie.find(';')));
  };
  const Client first = signed_in(service, "reader-0123456789");
  const Client second = signed_in(service, "reader-0123456789");
  const Client third = signed_in(service, "reader-0123456789");
  CHECK(first.get("session").body == R"({"canWrite":false,"signedIn":true})");
  CHECK(first.request("DELETE", "sessions").status == 403);
  CHECK(first.request("DELETE", "session").status == 204);
  CHECK(first.get("runs").status == 401);
  CHECK(second.get("runs").status == 200);

  const Client promoted = signed_in(second, "writer-0123456789");
  CHECK(second.get("runs").status == 401);
  CHECK(promoted.request("DELETE", "sessions").status == 204);
  CHECK(promoted.get("runs").status == 401);
  CHECK(third.get("runs").status == 401);
}

TEST_CASE("past the limit of sessions, the least recently used of the same right ends") {
  Sessions sessions;
  const std::string writer = sessions.open(Right::write);
  const std::string used = sessions.open(Right::read);
  const std::string idle = sessions.open(Right::read);
  CHECK(sessions.right_of(used) == Right::read);
  for (std::size_t count = 1; count < Sessions::max_sessions; ++count) sessions.open(Right::read);
  CHECK(sessions.right_of(idle) == Right::none);
  CHECK(sessions.right_of(used) == Right::read);
  CHECK(sessions.right_of(writer) == Right::write);
}

}  // namespace skewscope::test
