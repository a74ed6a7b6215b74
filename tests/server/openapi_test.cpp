// tests/openapi holds real replies against the document. Only here is the route table at hand.
#include <doctest/doctest.h>
#include <re2/re2.h>
#include <simdjson.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <set>

#include "tests/server/support/test_service.h"

namespace skewscope::test {

TEST_CASE("the OpenAPI document has every route but the pages' files, and no other") {
  const TestService service;
  const auto shape_of = [](std::string_view method, std::string_view path) {
    std::string shape = boost::to_lower_copy(std::string(method)).append(" ").append(path);
    RE2::GlobalReplace(&shape, R"(\{[^}]*\})", "{}");
    RE2::GlobalReplace(&shape, "/views/.*", "/views/{}");  // one route serves them all
    return shape;
  };
  std::set<std::string> described = {"get /", "get /app.js", "get /app.css", "get /icon.svg"};
  simdjson::dom::parser parser;
  for (const auto path : simdjson::dom::object(parser.parse(service.get("openapi.json").body)["paths"])) {
    for (const auto operation : simdjson::dom::object(path.value)) described.insert(shape_of(operation.key, path.key));
  }
  for (const Route& route : service.service().router().routes())
    CHECK_MESSAGE(described.erase(shape_of(route.method, route.pattern)) == 1, route.pattern);
  CHECK(described.empty());
}

}  // namespace skewscope::test
