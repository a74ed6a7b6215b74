#include <doctest/doctest.h>
#include <fmt/core.h>

#include "analyzer/diagnosis/rule.h"
#include "analyzer/model/text.h"
#include "tests/server/support/process.h"
#include "tests/server/support/receiver.h"
#include "tests/server/support/test_service.h"
#include "tests/support/logs.h"

namespace skewscope::test {

TEST_CASE("the nights give one trend, in whatever order they are imported") {
  std::string first_trend;
  for (const std::string order : {"123456", "654321", "362514"}) {
    CAPTURE(order);
    const TestService service;
    for (const char night : order) service.upload_run(fmt::format("nightly-{}", night));
    const Message trend = service.get("pipelines/orders_daily");
    if (first_trend.empty()) first_trend = trend.body;
    CHECK(trend.body == first_trend);
    CHECK(trend.json()["steps"].at(0)["onset"]["name"].text() == "orders_daily_2026-12-05");
    CHECK(service.json("pipelines/orders_daily?limit=1")["runs"].at(0)["regression"].flag());

    const Json pipeline = service.json("pipelines?q=ORDERS")["items"].at(0);
    CHECK(pipeline["runs"].number() == 6);
    CHECK(pipeline["openIncidents"].number() == 1);
    CHECK(pipeline["latest"]["recentDurationMs"].number() / 1000 == 12);
    CHECK(service.json("compare?after=" + load_run("nightly-6").id)["before"]["name"].text() ==
          "orders_daily_2026-12-04");
  }
}

TEST_CASE("any two stored runs compare as they do on the command line") {
  const TestService service;
  service.upload_run("null-key");
  service.upload_run("salted");
  const Finished printed =
      run_executable({"compare", "--format", "json", path_of_run("null-key"), path_of_run("salted")});
  const std::string after = "compare?after=" + load_run("salted").id;
  CHECK(service.get(after + "&before=" + load_run("null-key").id).body + "\n" == printed.output);
  CHECK(contains(service.get(after).body, "no earlier run"));
  CHECK(service.get("compare").status == 400);
  CHECK(service.get("pipelines/nothing").status == 404);
}

TEST_CASE("compare --fail-on gates a regression") {
  const auto status = [](const std::string& condition, const std::string& before, const std::string& after) {
    return run_executable({"compare", "--fail-on", condition, before, after}).status;
  };
  CHECK(status("regression", path_of_run("nightly-4"), path_of_run("nightly-6")) == 1);
  CHECK(status("new-finding", path_of_run("nightly-4"), path_of_run("nightly-6")) == 1);
  CHECK(status("regression,new-finding", path_of_run("nightly-6"), path_of_run("nightly-4")) == 0);
  CHECK(status("slower", path_of_run("nightly-4"), path_of_run("nightly-6")) == 2);
  CHECK(status("regression", path_of_run("nightly-4"), fixture("missing")) == 2);
  CHECK(status("regression", path_of_run("nightly-4"), fixture("labelled")) == 2);
}

TEST_CASE("new thresholds and names are applied to stored runs, and nobody is told") {
  TestService service;
  const std::string run = service.upload_run("nightly-6");
  CHECK(service.json("runs?cause=hot-key&severity=critical&pipeline=orders_daily")["total"].number() == 1);
  REQUIRE(find_rule("hot-key") != nullptr);
  service.restart("[rules.hot-key]\nenabled = false\n[[pipelines.names]]\nmatch = '(orders)_.*'\nname = 'all \\1'\n" +
                  destination("hook", "webhook", Receiver().url()));
  wait_until("the new name", [&] { return service.get("pipelines/all%20orders").status == 200; });
  CHECK(service.json("runs?cause=hot-key")["total"].number() == 0);
  CHECK_FALSE(contains(service.get(run + "/report").body, R"("rule":"hot-key")"));
  CHECK(events_queued(service).empty());
}

TEST_CASE("a census raises and clears an alert, serves its hot keys, and names a run's hot key") {
  const Receiver receiver;
  const TestService service(destination("hook", "webhook", receiver.url()));
  const std::string path = "pipelines/minus-one-key/census";
  const auto post = [&](const std::string& top) {
    return service.request("POST", path,
                           R"({"table":"events","columns":["customer_id"],"totalRows":1000,"top":)" + top + "}");
  };
  CHECK(post(R"([{"key":["a\"b"],"rows":9},{"key":[-1],"rows":400},{"key":[null],"rows":100}])").status == 200);
  CHECK(receiver.at(0).json()["summary"].text() == "The key `-1` has 40% of the rows of `events (customer_id)`.");
  const Json census = service.json(path + "?table=events&columns=customer_id")["items"].at(0);
  CHECK(census["saltCount"].number() == 160);
  CHECK(census["hotKeys"].size() == 2);
  CHECK(census["hotKeys"].at(1)["key"].at(0).is_null());
  CHECK(census["top"].at(2)["key"].at(0).text() == "a\"b");
  CHECK(service.json(path + "?table=orders")["items"].size() == 0);

  const Json named = service.json(service.upload_run("minus-one-key") + "/hot-keys")["items"].at(0);
  CHECK(named["key"].at(0).number() == -1);
  CHECK(named["partition"].number() == 193);
  CHECK(receiver.at(1).json()["context"].text().starts_with("By the census of `events`, the key is `-1`."));

  for (const char* bad : {"", "{}", R"([{"key":[1,2],"rows":1}])", R"([{"key":[1],"rows":1001}])",
                          R"([{"key":[[]],"rows":1}])", R"([],"partition":3)", R"([],"types":[])"})
    CHECK(post(bad).status == 400);
  CHECK(post("[]").json()["saltCount"].number() == 1);
  CHECK(receiver.at(2).json()["status"].text() == "resolved");
  CHECK(service.request("DELETE", path).status == 204);
  CHECK(service.request("DELETE", path).status == 404);
}

TEST_CASE("a census that comes after the run names its key in the report, the lists and the incident") {
  const TestService service;
  const std::string report = service.upload_run("nightly-6") + "/report";
  CHECK(service.json(report)["findings"].at(0)["hotKey"].is_null());
  service.request("POST", "pipelines/orders_daily/census",
                  R"({"table":"EVENTS","columns":["customer_id"],"totalRows":1000,"top":[{"key":[88120],"rows":90}]})");
  const Json finding = service.json(report)["findings"].at(0);
  CHECK(finding["hotKey"].text() == "88120");
  CHECK(finding["explanation"].text().starts_with("By the census of `EVENTS`, the key is `88120`."));
  CHECK(service.json("findings?rule=hot-key")["items"].at(0)["hotKey"].text() == "88120");
  CHECK(service.json("incidents/1")["finding"]["hotKey"].text() == "88120");
  service.request("DELETE", "pipelines/orders_daily/census");
  CHECK(service.json(report)["findings"].at(0)["hotKey"].is_null());
}

TEST_CASE("a backup of a running service serves the same runs, and overwrites nothing") {
  const TestService service;
  const std::string report = service.upload_run("null-key") + "/report";
  const ScratchFolder folder;
  const std::string copy = folder.path() / "copy.db";
  CHECK(run_executable({"backup", "--db", service.db(), copy}).status == 0);
  CHECK(contains(run_executable({"backup", "--db", service.db(), copy}).output, "exists already"));
  CHECK(run_executable({"backup", "--db", folder.path() / "missing.db", copy + "2"}).status == 2);
  CHECK(std::ranges::distance(std::filesystem::directory_iterator(folder.path())) == 1);
  CHECK(ServeProcess(copy).get(report).body == service.get(report).body);
}

}  // namespace skewscope::test
