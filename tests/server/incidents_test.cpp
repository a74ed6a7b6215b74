#include <doctest/doctest.h>
#include <fmt/core.h>

#include "analyzer/model/text.h"
#include "tests/server/support/changed_logs.h"
#include "tests/server/support/receiver.h"
#include "tests/server/support/test_service.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

using Events = std::vector<std::string>;

struct Alerting {
  Receiver receiver;
  std::string hook = destination("hook", "webhook", receiver.url());
  TestService service{hook};
  int day = 0;

  // That night's run, as the pipeline's next.
  void run_night(int night) {
    ++day;
    service.upload(rerun_of(fmt::format("nightly-{}", night), fmt::format("day-{}", day), day));
  }
};

struct Following : Alerting {
  ScratchFolder folder;

  void follow_with(const std::string& alert_settings) {
    service.restart(watching(folder.path()) + "[alerts]\n" + alert_settings + "\n" + hook);
    service.await_watch(0);
  }
  Json run() const { return service.json("runs")["items"].at(0); }
};

// The log up to that event's last occurrence.
std::string log_before(const std::string& text, const std::string& event) {
  return text.substr(0, text.rfind(R"({"Event":"SparkListener)" + event));
}

// The same log, with its clock moved on by work elsewhere.
std::string with_clock_after(const std::string& text, const std::string& run) {
  return text + fmt::format(R"({{"Event":"SparkListenerExecutorAdded","Timestamp":{},"Executor ID":"late",)"
                            R"("Executor Info":{{"Host":"localhost","Total Cores":1}}}})"
                            "\n",
                            load_run(run).end_ms + 60'000);
}

}  // namespace

TEST_CASE_FIXTURE(Alerting, "one incident has an onset, a worsening and a recovery, and can return") {
  for (const int night : {1, 2, 3, 4}) run_night(night);
  CHECK(events_queued(service).empty());
  for (const int night : {5, 5, 6, 6, 4, 4, 6}) run_night(night);
  CHECK(events_queued(service) == Events{"onset", "worsening", "recovery", "onset"});
  CHECK(service.json("incidents")["total"].number() == 1);

  const Json onset = receiver.at(0).json();
  CHECK(onset["status"].text() == "firing");
  CHECK(onset["applicationId"].text() == "day-5");
  CHECK(onset["finding"]["keys"].at(0).text() == "customer_id");
  CHECK(onset["reportUrl"].text() == service.service().url() + "/#/runs/day-5");
  CHECK(receiver.at(1).json()["finding"]["cause"].text() == "hot-key");
  CHECK(receiver.at(2).json()["status"].text() == "resolved");
  CHECK(receiver.at(3).json()["incidentId"].number() == onset["incidentId"].number());
}

TEST_CASE_FIXTURE(Alerting, "an older run, or one imported again, changes no incident") {
  service.upload_run("nightly-6");
  service.upload_run("nightly-6");
  service.upload_run("nightly-4");
  CHECK(events_queued(service) == Events{"onset"});
  CHECK(service.json("incidents?status=firing&pipeline=orders_daily")["total"].number() == 1);
}

TEST_CASE_FIXTURE(Alerting, "acknowledging holds until recovery, and muting until it is lifted") {
  for (const int night : {1, 2, 3, 5}) run_night(night);
  CHECK(service.request("POST", "incidents/1/acknowledge").json()["acknowledged"].flag());
  for (const int night : {6, 4, 6}) run_night(night);
  CHECK(events_queued(service) == Events{"onset", "recovery", "onset"});

  CHECK_FALSE(service.request("POST", "incidents/1/mute?seconds=600").json()["mutedUntilEpoch"].is_null());
  for (const int night : {4, 6, 4, 6}) run_night(night);
  CHECK(events_queued(service) == Events{"onset", "recovery", "onset", "recovery"});
  CHECK(service.request("DELETE", "incidents/1/mute").json()["status"].text() == "firing");
  run_night(6);
  CHECK(events_queued(service).back() == "onset");
  CHECK(service.request("POST", "incidents/9/mute").status == 404);
}

TEST_CASE_FIXTURE(Alerting, "destinations take their own pipelines and severities") {
  service.restart(destination("orders", "webhook", receiver.url()) + "pipelines = ['orders_*']\n" +
                  destination("others", "webhook", receiver.url()) + "pipelines = ['billing*']\n" +
                  destination("pager", "webhook", receiver.url()) + "min_severity = 'critical'\n");
  for (const int night : {1, 2, 3, 5, 6, 4}) run_night(night);
  CHECK(events_queued(service, "destination=orders") == Events{"onset", "worsening", "recovery"});
  CHECK(events_queued(service, "destination=pager") == Events{"onset", "recovery"});
  CHECK(events_queued(service, "destination=others").empty());
}

TEST_CASE_FIXTURE(Following, "a first scan and a backfill send nothing, and the next run does") {
  folder.write("old", read_file(path_of_run("nightly-6")));
  service.restart(watching(folder.path()) + hook);
  service.await_watch(1);
  service.await_import(service.request("POST", "imports?backfill=true", text_of_run("null-key")).json()["id"].number());
  CHECK(service.json("incidents?status=firing")["total"].number() == 2);
  CHECK(events_queued(service).empty());

  put_file(folder, "new", rerun_of("nightly-6", "tonight", 1));
  CHECK(receiver.at(0).json()["applicationId"].text() == "tonight");
}

TEST_CASE_FIXTURE(Following, "a stuck stage is announced while it runs, and updated when the run ends") {
  follow_with("stuck_seconds = 0.01");
  const std::string text = text_of_run("null-key");
  put_file(folder, "run.inprogress", log_before(text, "TaskEnd"));
  const Json stuck = receiver.at(0).json();
  CHECK(stuck["live"].flag());
  CHECK(stuck["finding"]["rule"].text() == "stuck-stage");
  CHECK(stuck["finding"]["operator"].text() == "join");
  CHECK(run()["live"].text() == "running");

  SUBCASE("the stage ends, and the application goes on") {
    put_file(folder, "run.inprogress", log_before(text, "ApplicationEnd"));
    CHECK(receiver.at(1).json()["headline"].text() == "null-key is past its stuck stage");
  }
  SUBCASE("the service restarts meanwhile") {
    service.restart(watching(folder.path()) + "[alerts]\nstuck_seconds = 0.01\n" + hook);
  }
  put_file(folder, "run.inprogress", text);
  std::filesystem::rename(folder.path() / "run.inprogress", folder.path() / "run");
  wait_until("the run to end", [&] { return run()["live"].is_null(); });
  CHECK(events_queued(service) == Events{"onset", "update"});
  CHECK(service.json("incidents/1")["finding"]["hotKey"].text() == "NULL");
}

TEST_CASE_FIXTURE(Following, "a stuck stage is resolved when its data proves even, or its run is deleted") {
  follow_with("");
  const std::string text = text_of_run("even-join");
  put_file(folder, "run.inprogress", with_clock_after(log_before(text, "TaskEnd"), "even-join"));
  CHECK(receiver.at(0).json()["finding"]["keys"].at(0).text() == "customer_id");
  SUBCASE("it ends") { put_file(folder, "run.inprogress", text); }
  SUBCASE("it is deleted") { service.request("DELETE", "applications/" + load_run("even-join").id); }
  CHECK(receiver.at(1).json()["status"].text() == "resolved");
}

TEST_CASE_FIXTURE(Following, "a Databricks log runs while it is followed, and is over once it falls silent") {
  std::string text = log_before(text_of_run("null-key"), "ApplicationEnd");
  const std::string settings = R"("Spark Properties":{)";
  text.insert(text.find(settings) + settings.size(), R"("spark.databricks.clusterUsageTags.sparkVersion":"13.3.x",)");
  follow_with("");
  put_file(folder, "eventlog", text);
  service.await_watch(1);
  CHECK(run()["live"].text() == "running");
  CHECK(run()["outcome"].text() == "incomplete");
  CHECK(events_queued(service).empty());

  service.restart(watching(folder.path()) + "[alerts]\nabandoned_seconds = 0.05\n" + hook);
  wait_until("the run to be over", [&] { return run()["outcome"].text() == "succeeded"; });
  CHECK(events_queued(service) == Events{"onset"});
}

TEST_CASE_FIXTURE(Following, "a log whose driver died is abandoned") {
  follow_with("abandoned_seconds = 0.05");
  put_file(folder, "run.inprogress", log_before(text_of_run("even-join"), "TaskEnd"));
  service.await_watch(1);
  wait_until("the run to be abandoned", [&] { return run()["live"].text() == "abandoned"; });
  CHECK(run()["outcome"].text() == "incomplete");
  CHECK(events_queued(service).empty());
}

}  // namespace skewscope::test
