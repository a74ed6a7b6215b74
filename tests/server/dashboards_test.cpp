#include <doctest/doctest.h>
#include <fmt/core.h>

#include "analyzer/model/text.h"
#include "server/time_text.h"
#include "tests/server/support/changed_logs.h"
#include "tests/server/support/test_service.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

using Ids = std::vector<std::string>;

// Two skewed nights of one pipeline, and a healthy run and a failed one of others, a day apart.
struct SmallFleet : TestService {
  SmallFleet() {
    upload(rerun_of("null-key", "first", 0, "=orders"));
    upload(rerun_of("null-key", "second", 1, "=orders"));
    upload(rerun_of("even-join", "healthy", 2));
    upload(rerun_of("hot-key-out-of-memory", "failed", 3));
  }

  Ids ids(const std::string& path) const { return json(path)["items"].texts_of("applicationId"); }
  Json only(const std::string& path) const {
    REQUIRE(json(path)["items"].size() == 1);
    return json(path)["items"].at(0);
  }
};

}  // namespace

TEST_CASE("findings and uneven stages of all runs are filtered, sorted and paged") {
  const SmallFleet fleet;
  const std::int64_t second_ms = fleet.only("runs?q=second")["startTimeEpoch"].number();
  CHECK(fleet.ids("findings?minSeverity=warning") == Ids{"failed", "second", "first"});
  CHECK(fleet.ids("findings?pipeline=orders&order=asc") == Ids{"first", "second"});
  CHECK(fleet.ids(fmt::format("findings?rule=hot-key&from={}", second_ms)) == Ids{"failed", "second"});
  CHECK(fleet.ids("findings?cause=hot-key&to=" + rfc3339_text(second_ms)) == Ids{"first"});
  CHECK(fleet.ids("findings?sort=lostMs&limit=1") == Ids{"failed"});
  CHECK(fleet.ids("findings?user=nobody").empty());
  CHECK(fleet.json("findings?severity=critical&offset=9")["total"].number() == 3);
  CHECK(fleet.json("findings?severity=critical&offset=2")["total"].number() == 3);
  CHECK(contains(fleet.get("findings?from=yesterday").body, "from must be"));

  const Json report = fleet.json("applications/first/report");
  const Json finding = fleet.only(fmt::format("findings?to={}", second_ms));
  CHECK(finding["lostMs"].number() == report["findings"].at(0)["lostMs"].number());
  CHECK(finding["fix"].text() == "route-nulls");
  CHECK(finding["keys"].text() == "customer_id");

  const Json stage = fleet.only(fmt::format("stages?cause=hot-key&to={}", second_ms));
  const Json table = fleet.json("applications/first/stages/6/0/taskSummary?quantiles=0.5,1")["duration"];
  CHECK(stage["stageId"].number() == 6);
  CHECK(stage["medianTaskMs"].number() == table.at(0).number());
  CHECK(stage["largestTaskMs"].number() == table.at(1).number());
  CHECK(stage["severity"].text() == "critical");

  CHECK(fleet.ids("pipelines/orders/series?order=asc") == Ids{"first", "second"});
  CHECK(fleet.only("pipelines/orders/series?limit=1")["step"].text() == stage["step"].text());
  CHECK(fleet.ids("pipelines/orders/series?step=other").empty());
  CHECK(fleet.get("pipelines/other/series").status == 404);

  CHECK(fleet.request("DELETE", "applications/second").status == 204);
  CHECK(fleet.ids("findings?minSeverity=warning") == Ids{"failed", "first"});
}

TEST_CASE("the fleet's totals add up its runs, and its best fixes their savings") {
  const SmallFleet fleet;
  const Json run = fleet.only("runs?q=first");
  const double lost_ms = fleet.json("applications/first/report")["findings"].at(0)["lostMs"].real();
  CHECK(run["skewMs"].real() == lost_ms);
  // Of the eight cores, one ran the hot task.
  CHECK(run["skewCoreMs"].real() == doctest::Approx(7 * lost_ms).epsilon(0.01));
  CHECK(run["coreMs"].real() == doctest::Approx(8 * run["durationMs"].real()).epsilon(0.1));
  CHECK(fleet.only("runs?q=healthy")["skewCoreMs"].number() == 0);

  const Json all = fleet.only("fleet/totals");
  CHECK(all["runs"].number() == 4);
  CHECK(all["failedRuns"].number() == 1);
  CHECK(all["skewedRuns"].number() == 3);
  double account_hours = 0;
  for (const char* kind : {"driver", "executorWait", "queued", "fewTasks", "tail", "wasted", "work"})
    account_hours += all[fmt::format("{}Hours", kind)].real();
  CHECK(account_hours * 3600 == doctest::Approx(all["hours"].real() * 3600).epsilon(0.001));
  CHECK(fleet.only("fleet/totals?pipeline=orders")["tailHours"].real() * 3'600'000 ==
        doctest::Approx(2 * lost_ms).epsilon(0.1));
  CHECK(all["cost"].is_null());
  CHECK(fleet.only("fleet/totals?user=nobody")["runs"].number() == 0);
  CHECK(fleet.only("fleet/totals?pipeline=orders")["coreHoursLostToSkew"].real() * 3'600'000 ==
        doctest::Approx(2 * run["skewCoreMs"].real()).epsilon(0.001));
  CHECK(fleet.json("fleet/totals?by=day")["total"].number() == 4);
  CHECK(fleet.json("fleet/totals?by=pipeline")["items"].texts_of("pipeline").back() == "even-join");

  const Json best = fleet.json("fleet/fixes")["items"].at(0);
  CHECK(best["applicationId"].text() == "second");
  CHECK(best["findings"].number() == 2);
  CHECK(best["totalSavingMs"].number() == 2 * best["savingMs"].number());
}

TEST_CASE("incidents are filtered like the other lists") {
  const SmallFleet fleet;
  CHECK(fleet.only("incidents?pipeline=orders&user=root&minSeverity=warning&from=0")["topic"].text() == "skew");
  for (const char* filter : {"user=nobody", "to=1970-01-02", "severity=info"})
    CHECK(fleet.json(fmt::format("incidents?{}", filter))["total"].number() == 0);
}

TEST_CASE("every paged list is CSV too, with its header even when empty, and text that stays text") {
  const SmallFleet fleet;
  const Message reply = fleet.get("findings?pipeline=orders&limit=1&format=csv");
  CHECK(reply.headers.at("content-type") == "text/csv; charset=utf-8");
  CHECK(reply.headers.at("x-total-count") == "2");
  CHECK(contains(reply.body, "\"savingMs\"\r\n\"second\",,\"'=orders\",\"orders\",\"root\","));
  for (const char* list : {"runs", "findings", "stages", "pipelines", "pipelines/even-join/series", "fleet/totals",
                           "fleet/fixes", "incidents", "deliveries", "imports"}) {
    CAPTURE(list);
    const Message empty = fleet.get(fmt::format("{}?format=csv&limit=0", list));
    CHECK(empty.status == 200);
    CHECK(std::ranges::count(empty.body, '\n') == 1);
    CHECK(fleet.get(fmt::format("{}?format=csv", list)).body.starts_with(empty.body));
  }
}

}  // namespace skewscope::test
