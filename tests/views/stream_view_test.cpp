// Streams in the overview, the report and the list of queries.
#include <doctest/doctest.h>

#include "analyzer/model/text.h"
#include "analyzer/report/stream_json.h"
#include "analyzer/report/views/views.h"
#include "tests/support/logs.h"

namespace skewscope::test {

TEST_CASE("a hundred thousand batches are 120 steps that keep a spike") {
  constexpr std::uint32_t count = 100'000;
  Application app{.streams = {{.name = "clicks"}}, .knows_streams_and_exclusions = true};
  StreamBatches& batches = app.streams.front().batches;
  for (std::uint32_t batch = 0; batch < count; ++batch) {
    batches.id.push_back(batch);
    batches.duration_ms.push_back(batch == 54'321 ? 98'765 : 400);
  }
  JsonWriter json;
  json.object([&] { write_streams(json, app); });
  const std::string text = json.take();
  CHECK(std::ranges::count(text, '{') == 2 + 120);
  CHECK(contains(text, R"("durationMs":98765)"));
  CHECK(contains(text, R"("lastBatch":99999)"));
}

TEST_CASE("the pages name a stream's queries by stream and batch, and give its lag") {
  const Application& app = load_run("stream");
  const Analysis analysis = analyze(app);
  CHECK(
      contains(view_json({app, analysis}, "queries/1"), R"("title":"stream clicks, batch 1: stateful deduplication)"));
  CHECK(contains(view_json({app, analysis}, "queries"), R"("key":"batch")"));
  CHECK(contains(view_json({app, analysis}, "overview"), R"("lag":null,"stateRows":1000000)"));
  CHECK(contains(report_json(load_run("stream-falls-behind")), R"("lag":45000000)"));
}

TEST_CASE("a run that was stored before streams were read does not claim to have none") {
  Application app = load_run("even-join");
  CHECK(contains(report_json(app), R"("streams":[])"));
  app.knows_streams_and_exclusions = false;
  CHECK(contains(report_json(app), R"("streams":null)"));
  CHECK(contains(report_json(app), R"("streams","exclusions"])"));
}

}  // namespace skewscope::test
