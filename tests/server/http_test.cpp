#include <doctest/doctest.h>

#include "analyzer/error.h"
#include "tests/server/support/test_service.h"

namespace skewscope::test {

TEST_CASE("the most literal route wins, whatever the order of adding") {
  Router router;
  for (const std::string pattern : {"/{file...}", "/runs/{id}/{attempt}", "/runs/{id}/jobs", "/runs/{id}"}) {
    router.get(pattern, [pattern](const Request& request) {
      Response response{.body = pattern};
      for (const auto& [name, value] : request.path_parameters) response.body.append(" ").append(value);
      return response;
    });
  }
  router.add("DELETE", "/runs/{id}/{attempt}", [](const Request&) { return Response{.status = 204}; });
  const auto answer = [&](const char* method, const char* target) {
    return router.begin(Request::parse(method, target)).respond();
  };
  CHECK(answer("GET", "/runs/a%2Fb+c/jobs?x=1").body == "/runs/{id}/jobs a/b+c");
  CHECK(answer("GET", "/runs/a/2/").body == "/runs/{id}/{attempt} 2 a");
  CHECK(answer("GET", "/fonts/a.woff").body == "/{file...} fonts/a.woff");
  CHECK(answer("GET", "/").body == "/{file...} ");
  CHECK(answer("DELETE", "/runs/a/2").status == 204);
  CHECK(answer("DELETE", "/runs/a/jobs").status == 405);
}

TEST_CASE("one connection carries several requests, HEAD among them") {
  const TestService service;
  Socket socket = Socket::connect_to(service.port());
  socket.send("HEAD /api/v1/version HTTP/1.1\r\n\r\nGET /api/v1/version HTTP/1.1\r\nConnection: close\r\n\r\n");
  const Message head = socket.receive(false);
  const Message get = socket.receive();
  CHECK(get.status == 200);
  CHECK(head.headers.at("content-length") == std::to_string(get.body.size()));
  CHECK(get.headers.at("x-content-type-options") == "nosniff");
  CHECK(socket.is_closed_by_peer());
}

TEST_CASE("a malformed request gets its reason, and the service goes on") {
  const TestService service;
  const auto status_for = [&](const std::string& bytes) {
    Socket socket = Socket::connect_to(service.port());
    socket.send(bytes);
    return socket.receive().json()["status"].number();
  };
  CHECK(status_for("\x16\x03\x01 hello\r\n\r\n") == 400);
  CHECK(status_for("GET /api/v1/runs?q=%zz HTTP/1.1\r\n\r\n") == 400);
  CHECK(status_for("GET runs HTTP/1.1\r\n\r\n") == 400);
  CHECK(status_for("POST /api/v1/imports HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nxyz\r\n") == 400);
  CHECK(status_for("GET /api/v1/version HTTP/1.1\r\nX: " + std::string(20'000, 'x') + "\r\n\r\n") == 431);
  CHECK(status_for("GET /api/v1/version HTTP/1.1\r\nContent-Length: 2000000\r\n\r\n") == 413);
  CHECK(status_for("GET /api/v1/nothing/\xff HTTP/1.1\r\n\r\n") == 404);
  CHECK(service.request("PUT", "imports").headers.at("allow") == "GET, POST");
  CHECK(service.get("version").status == 200);
}

TEST_CASE("an idle connection is closed") {
  const TestService service("[limits]\nidle_seconds = 0.05");
  Socket socket = Socket::connect_to(service.port());
  socket.send("GET /api/v1/ver");
  CHECK(socket.is_closed_by_peer());
}

TEST_CASE("connections past the limit are told so, until one closes") {
  const TestService service("[limits]\nconnections = 1");
  {
    Socket holder = Socket::connect_to(service.port());
    holder.send("GET /api/v1/version HTTP/1.1\r\n\r\n");
    CHECK(holder.receive().status == 200);
    CHECK(service.get("version").json()["error"].text() == "the limit of 1 connections is reached");
  }
  wait_until("room for a connection", [&] { return service.get("version").status == 200; });
}

}  // namespace skewscope::test
