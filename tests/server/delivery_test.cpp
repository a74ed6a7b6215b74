#include <doctest/doctest.h>
#include <fmt/core.h>

#include <csignal>

#include "analyzer/model/text.h"
#include "server/alerts/sender.h"
#include "tests/server/support/changed_logs.h"
#include "tests/server/support/process.h"
#include "tests/server/support/receiver.h"
#include "tests/server/support/test_service.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

// As JSON text, for a log.
constexpr const char* awkward_name = R"(é <!channel> *a* \r\nBcc: other@example.com)";

void wait_for_port(std::uint16_t port) {
  wait_until("a server to start", [&] {
    try {
      return Socket::connect_to(port).port() > 0;
    } catch (const std::system_error&) {
      return false;
    }
  });
}

Json await_delivery(const Client& service, const std::string& status) {
  wait_until("a delivery", [&] { return service.json("deliveries/1")["status"].text() == status; });
  return service.json("deliveries/1");
}

}  // namespace

TEST_CASE("an alert survives a receiver that is down and a service that is killed") {
  const ScratchFolder folder;
  const std::uint16_t port = free_port();
  const std::vector<std::string> webhook = {"--webhook", loopback_url(port) + "/secret-path"};
  std::string alert_id;
  {
    ServeProcess service(folder.path() / "history.db", webhook);
    service.upload_run("null-key");
    wait_until("a failed attempt", [&] { return service.json("deliveries/1")["attempts"].number() > 0; });
    alert_id = service.json("deliveries/1")["alertId"].text();
    CHECK(contains(service.json("destinations")["items"].at(0)["error"].text(), "connect"));
    CHECK_FALSE(
        contains(service.get("deliveries").body + service.get("destinations").body + service.output(), "secret-path"));
    service.stop(SIGKILL);
  }
  const Receiver receiver(port);
  const ServeProcess service(folder.path() / "history.db", webhook);
  const Message alert = receiver.at(0);
  CHECK(alert.json()["id"].text() == alert_id);
  CHECK(alert.headers.at("idempotency-key") == alert_id);
  CHECK(alert.json()["applicationId"].text() == load_run("null-key").id);
  CHECK(await_delivery(service, "sent")["error"].is_null());
}

TEST_CASE("a busy receiver's Retry-After is kept, and later alerts wait their turn") {
  const Receiver receiver(0, {"429 Busy\r\nRetry-After: 900"});
  TestService service(destination("hook", "webhook", receiver.url()) + "token = 'abc'");
  service.upload_run("null-key");
  service.upload_run("nightly-6");
  CHECK(receiver.at(0).headers.at("authorization") == "Bearer abc");
  wait_until("the attempt", [&] { return service.json("deliveries/1")["attempts"].number() == 1; });
  const Json waiting = service.json("deliveries/1");
  CHECK(waiting["nextAttemptEpoch"].number() - waiting["createdEpoch"].number() >= 900'000);
  CHECK(service.json("destinations")["items"].at(0)["pending"].number() == 2);

  service.restart();
  CHECK(service.json("deliveries?status=failed")["total"].number() == 2);
}

TEST_CASE("the test button, and a restart, end the pause before the next attempt") {
  const Receiver receiver(0, {"429 Busy\r\nRetry-After: 900"});
  const std::string hook = destination("hook", "webhook", receiver.url());
  TestService service(hook);
  service.upload_run("null-key");
  wait_until("the attempt", [&] { return service.json("deliveries/1")["attempts"].number() == 1; });
  SUBCASE("the button") { service.request("POST", "destinations/hook/test"); }
  SUBCASE("a restart") { service.restart(hook); }
  CHECK(await_delivery(service, "sent")["attempts"].number() == 2);
}

TEST_CASE("Alertmanager is sent the end only of an alert that fired") {
  const Receiver receiver;
  const TestService service(destination("am", "alertmanager", receiver.url()));
  int day = -9;
  for (const int night : {1, 2, 3, 5, 6, 4}) {
    ++day;
    service.upload(rerun_of(fmt::format("nightly-{}", night), fmt::format("day{}", day), day));
  }
  std::vector<std::string> messages;
  for (std::size_t at = 0; messages.empty() || messages.back() != "-critical"; ++at) {
    std::string alerts;
    for (const Json& alert : receiver.at(at).json().items())
      alerts += (alert.has("endsAt") ? "-" : "+") + alert["labels"]["severity"].text();
    if (messages.empty() || messages.back() != alerts) messages.push_back(alerts);  // reminders repeat the last
  }
  CHECK(messages == std::vector<std::string>{"+warning", "-warning+critical", "-critical"});
}

TEST_CASE("an address that is refused does not keep a mail from the others") {
  const ScratchFolder folder;
  const std::uint16_t port = free_port();
  constexpr const char* picky_server = R"(
import sys, threading
from aiosmtpd.controller import Controller
class Picky:
    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith('gone'):
            return '550 No such user'
        envelope.rcpt_tos.append(address)
        return '250 OK'
    async def handle_DATA(self, server, session, envelope):
        with open(sys.argv[2], 'w') as received:
            received.write(' '.join(envelope.rcpt_tos))
        return '250 OK'
Controller(Picky(), hostname='127.0.0.1', port=int(sys.argv[1]), ready_timeout=60).start()
threading.Event().wait())";
  const Process server({"/usr/bin/python3", "-c", picky_server, std::to_string(port), folder.path() / "received"});
  wait_for_port(port);
  const TestService service(
      destination("mail", "email", loopback_url(port, "smtp")) +
      "from = 'skewscope@example.com'\nto = ['a@example.com', 'gone@example.com', 'b@example.com']");
  service.upload_run("null-key");
  await_delivery(service, "sent");
  CHECK(read_file(folder.path() / "received") == "a@example.com b@example.com");
}

TEST_CASE("pauses double up to five minutes, and only refusals and old age end the attempts") {
  Delivery delivery;
  std::vector<std::int64_t> pauses;
  for (int attempt = 0; attempt < 12; ++attempt) {
    record_attempt(delivery, {.error = "down"}, 0);
    pauses.push_back(delivery.next_attempt_ms / 1000);
  }
  CHECK(pauses == std::vector<std::int64_t>{1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300, 300});
  CHECK(delivery.status == DeliveryStatus::pending);
  SUBCASE("refused") { record_attempt(delivery, {.error = "404", .refused = true}, 0); }
  SUBCASE("old") { record_attempt(delivery, {.error = "down"}, std::int64_t{4} * 86'400'000); }
  CHECK(delivery.status == DeliveryStatus::failed);
}

TEST_CASE("the test button sends one message, follows no redirect, and opens no incident") {
  const Receiver elsewhere;
  const Receiver receiver(0, {"302 Found\r\nLocation: " + elsewhere.url()});
  const TestService service(destination("hook", "webhook", receiver.url()));
  CHECK(service.request("POST", "destinations/hook/test").status == 202);
  CHECK(await_delivery(service, "failed")["error"].text().ends_with("302"));
  service.request("POST", "destinations/hook/test");
  CHECK(receiver.at(1).json()["event"].text() == "test");
  CHECK(service.json("incidents")["total"].number() == 0);
  CHECK(service.request("POST", "destinations/other/test").status == 404);
}

TEST_CASE("in Slack, a log's text is never a mention or markup") {
  const Receiver receiver;
  const TestService service(destination("chat", "slack", receiver.url()));
  service.upload(rerun_of("null-key", "a|b><!here>", 0, awkward_name));
  const Json message = receiver.at(0).json();
  CHECK(message["text"].text().starts_with("é ‹!channel› *a*"));
  CHECK_FALSE(message["mrkdwn"].flag());
  std::vector<Json> blocks = message["blocks"].items();
  CHECK(blocks.back()["text"]["text"].text().ends_with("/#/runs/a%7Cb%3E%3C%21here%3E|Open in Skewscope>"));
  blocks.pop_back();
  REQUIRE(blocks.size() >= 3);
  for (const Json& block : blocks) {
    CHECK(block["text"]["type"].text() == "plain_text");
    CHECK_FALSE(contains(block["text"]["text"].text(), "<"));
  }
}

TEST_CASE("a real Alertmanager gets an alert, its worsening and its end") {
  const ScratchFolder folder;
  const std::uint16_t port = free_port();
  const Process alertmanager({"prometheus-alertmanager",
                              "--cluster.listen-address=", fmt::format("--web.listen-address=127.0.0.1:{}", port),
                              "--storage.path", folder.path(), "--config.file",
                              folder.write("am.yml", "route: {receiver: a}\nreceivers: [{name: a}]\n")});
  wait_for_port(port);
  const TestService service(destination("am", "alertmanager", loopback_url(port)));
  auto severities_after = [&, day = 0](int night) mutable {
    ++day;
    service.upload(rerun_of(fmt::format("nightly-{}", night), fmt::format("day-{}", day), day));
    wait_until("delivery", [&] { return service.json("deliveries?status=pending")["total"].number() == 0; });
    std::string severities;
    for (const Json& alert : Client(port).json("/api/v2/alerts").items()) {
      CHECK(alert["labels"]["pipeline"].text() == "orders_daily");
      severities += alert["labels"]["severity"].text();
    }
    return severities;
  };
  std::vector<std::string> seen;
  for (const int night : {1, 2, 3, 5, 6, 4}) seen.push_back(severities_after(night));
  CHECK(seen == std::vector<std::string>{"", "", "", "warning", "critical", ""});
}

TEST_CASE("a real SMTP server gets an alert whose subject cannot add a header") {
  const ScratchFolder folder;
  const std::uint16_t port = free_port();
  const std::string mailbox = folder.path() / "mail";
  const Process server({"/usr/bin/python3", "-m", "aiosmtpd", "-n", "-l", fmt::format("127.0.0.1:{}", port), "-c",
                        "aiosmtpd.handlers.Mailbox", mailbox});
  wait_for_port(port);
  const TestService service(destination("mail", "email", loopback_url(port, "smtp")) +
                            "from = 'skewscope@example.com'\nto = ['a@example.com', 'b@example.com']");
  service.upload(rerun_of("null-key", "run-1", 0, std::string("ééééééééééé") + awkward_name));
  const Json delivery = await_delivery(service, "sent");

  // Python's own parser says what a mail program would show.
  constexpr const char* show_mail = R"(
import sys, email, email.policy, pathlib
[path] = pathlib.Path(sys.argv[1], 'new').iterdir()
mail = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
print(mail['Subject'], mail['X-RcptTo'], mail['Bcc'], mail.get_body().get_content(), sep='|'))";
  Process reader({"/usr/bin/python3", "-X", "utf8", "-c", show_mail, mailbox});
  reader.wait();
  CAPTURE(reader.output());
  CHECK(reader.output().starts_with(delivery["subject"].text() + "|a@example.com, b@example.com|None|Stage 6"));
  CHECK(contains(reader.output(), "/#/runs/run-1"));
}

}  // namespace skewscope::test
