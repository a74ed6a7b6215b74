#include <doctest/doctest.h>

#include "analyzer/error.h"
#include "server/settings.h"
#include "tests/support/files.h"

namespace skewscope::test {

TEST_CASE("one settings file serves both the service and the rules") {
  const ScratchFolder folder;
  const auto path = folder.write("skewscope.toml", R"(
    [server]
    db = "data/history.db"
    watch = ["logs", "/mnt/logs", "s3a://logs/spark"]
    port = 9000
    poll_seconds = 0.5
    [limits]
    upload_mib = 3
  )");
  const ServiceSettings settings = read_service_settings(path);
  CHECK(settings.db == folder.path() / "data/history.db");
  CHECK(settings.watch == std::vector<std::string>{folder.path() / "logs", "/mnt/logs", "s3a://logs/spark"});
  CHECK(settings.http.port == 9000);
  CHECK(settings.poll_interval.count() == 500);
  CHECK(settings.uploads.max_bytes == 3 << 20);
  CHECK(Thresholds::from_file(path).fingerprint() == Thresholds().fingerprint());
}

TEST_CASE("a wrong setting is an error that names it and its line") {
  const ScratchFolder folder;
  const auto check_refused = [&](const char* toml, const char* message) {
    CHECK_THROWS_WITH_AS(read_service_settings(folder.write("s.toml", toml)), doctest::Contains(message), Error);
  };
  check_refused("[server]\nprot = 1", "s.toml, line 2: unknown setting \"server.prot\"");
  check_refused("[sever]\nport = 1", "line 1: unknown setting \"sever\"");
  check_refused("server = 1", "server must be a section");
  check_refused("[server]\nport = 70000", "server.port must be a whole number from 0 to 65535");
  check_refused("[server]\nport = '80'", "server.port must be a whole number");
  check_refused("[server]\nwatch = 'logs'", "server.watch must be a list of strings");
  check_refused("[server]\npublic_url = 'tools.example'", "server.public_url must be an http");
  check_refused("[access]\ntrust_proxy = 1", "access.trust_proxy must be true or false");
  check_refused("[limits]\nidle_seconds = nan", "limits.idle_seconds must be a number");
  check_refused("[[pipelines.names]]\nmatch = '('\nname = 'a'", "line 1: the pipeline's pattern and name will not do");
  check_refused("[[alerts.destinations]]\nname = 'a'\nurl = 'file:///tmp/a'", "\"a\" needs an http:// or https:// url");
  check_refused("[[alerts.destinations]]\ntype = 'pager'", "type must be one of webhook, slack, alertmanager, email");
  check_refused("[[alerts.destinations]]\nname = 'a'\ntype = 'email'\nurl = 'smtp://localhost'",
                "needs `from` and `to`");
  check_refused("[[alerts.destinations]]\nuri = 'a'", "unknown setting \"alerts.destinations.uri\"");
  check_refused("[server", "line 1");
}

}  // namespace skewscope::test
