// stream-lag: each of its troubles with a hit, a near miss and a lookalike.
#include <doctest/doctest.h>

#include <functional>

#include "analyzer/diagnosis/measure/stream_pace.h"
#include "analyzer/model/text.h"
#include "tests/diagnosis/made_run.h"
#include "tests/diagnosis/measured_plan.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

using ByBatch = std::function<double(int)>;

ByBatch always(double value) {
  return [value](int /*batch*/) { return value; };
}

ByBatch rising_by(double step, double first = 0) {
  return [=](int batch) { return first + (step * batch); };
}

struct MadeStream {
  int batches = 30;
  std::int64_t trigger_ms = 0;
  ByBatch duration_ms = always(2000);
  ByBatch offsets_ms = always(0);
  ByBatch rows = always(1000);
  ByBatch offsets_behind = always(unreported_in_batch);
  ByBatch files_behind = always(unreported_in_batch);
  ByBatch watermark_ms = always(unreported_in_batch);
  std::string state;
  ByBatch state_rows = always(0);
  ByBatch removed_rows = always(0);
  double commit_ms = 0;
  double state_partitions = 200;

  Column column(const ByBatch& value_of) const {
    Column values;
    for (int batch = 0; batch < batches; ++batch) values.push_back(rounded(value_of(batch)));
    return values;
  }

  // As Spark's trigger does it: the next multiple of the interval after a batch's start, or at once if that has passed.
  Column starts() const {
    constexpr std::int64_t wake_up_ms = 3;
    Column all;
    std::int64_t now_ms = 1'000'437;
    for (int batch = 0; batch < batches; ++batch) {
      all.push_back(now_ms);
      const std::int64_t due_ms = trigger_ms > 0 ? ((now_ms / trigger_ms) + 1) * trigger_ms : 0;
      now_ms = std::max(due_ms, now_ms + rounded(duration_ms(batch))) + wake_up_ms;
    }
    return all;
  }

  Application app() const {
    Application made = MadeRun().scan(ordinary(8, {}, {.ms = 60'000})).app;
    const Column none = column(always(unreported_in_batch));
    const Column zero = column(always(0));
    const Column work_ms = column([this](int batch) { return duration_ms(batch) - offsets_ms(batch); });
    StreamingQuery stream{.id = "a-1",
                          .run_id = "b-1",
                          .name = "clicks",
                          .batches = {column(rising_by(1)), starts(), column(duration_ms), column(offsets_ms), zero,
                                      work_ms, zero, column(watermark_ms)},
                          .sources = {{"KafkaV2[Subscribe[taps]]", column(rows), column(offsets_behind), none,
                                       column(files_behind), none}}};
    if (!state.empty())
      stream.states = {{state, column(state_rows), none, column(removed_rows), column(always(commit_ms)),
                        column(always(state_partitions))}};
    made.streams = {stream};
    made.end_ms = std::max(made.end_ms, stream.batches.start_ms[stream.batches.size() - 1]);
    return made;
  }

  Finding finding() const { return finding_of(app(), "stream-lag"); }
  bool is_quiet() const { return !contains(found_in(app()), "stream-lag"); }
};

}  // namespace

TEST_CASE("a trigger shows in the starts of the batches that waited for it") {
  const auto trigger_of = [](const MadeStream& stream) { return trigger_ms_of(stream.app().streams.at(0).batches); };
  CHECK(trigger_of({.trigger_ms = 45'000}) == 45'000);
  CHECK(trigger_of({.trigger_ms = 10'000, .duration_ms = [](int batch) { return batch % 3 == 0 ? 14'000 : 500; }}) ==
        10'000);
  CHECK(trigger_ms_of(load_run("streaming").streams.at(0).batches) == 1000);
  CHECK_FALSE(trigger_of({}));
  CHECK_FALSE(trigger_of({.trigger_ms = 1000}));
  CHECK_FALSE(trigger_of({.trigger_ms = 2500}));
}

TEST_CASE("stream-lag: a growing backlog") {
  const Finding logged = finding_of(load_run("stream-falls-behind"), "stream-lag");
  CHECK(contains(logged.title, "falls behind `clicks`: its lag grew from 3,000,000 offsets to 45,000,000"));

  const Finding busy = MadeStream{.offsets_behind = rising_by(1000)}.finding();
  CHECK(busy.severity > Severity::info);
  CHECK(contains(busy.explanation, "2.0× as fast"));
  CHECK(contains(busy.fixes.at(0).title, "about 20 slots"));
  const Finding capped = MadeStream{.trigger_ms = 10'000, .offsets_behind = rising_by(1000)}.finding();
  CHECK(capped.fixes.at(0).title == "Raise the source's option `maxOffsetsPerTrigger` to 2500");
  CHECK(fix_kinds(MadeStream{.offsets_ms = always(1500), .files_behind = rising_by(5)}.finding()) == "quicker-listing");

  // It began only lately.
  const ByBatch lately = [](int batch) { return std::max(0, batch - 990) * 1000; };
  CHECK(contains(MadeStream{.batches = 1000, .offsets_behind = lately}.finding().title, "in 10 batches"));

  CHECK(MadeStream{.offsets_behind = rising_by(90)}.is_quiet());
  // A backfill, a steady lag, and a burst that is being worked off.
  CHECK(MadeStream{.duration_ms = always(60'000), .offsets_behind = rising_by(-1000, 1e6)}.is_quiet());
  CHECK(MadeStream{.offsets_behind = [](int batch) { return 1e6 + (batch % 3 * 500); }}.is_quiet());
  CHECK(MadeStream{.offsets_behind = [](int batch) { return batch < 5 ? 0 : 40'000 - (batch * 1000); }}.is_quiet());
}

TEST_CASE("stream-lag: batches that overrun the trigger") {
  const auto lasting = [](int from, int to) {
    return MadeStream{.trigger_ms = 10'000,
                      .duration_ms = [=](int batch) { return batch >= from && batch < to ? 25'000 : 4000; }};
  };
  const Finding finding = lasting(15, 30).finding();
  CHECK(finding.title ==
        "Stream `clicks` takes 25.0 s for a batch on a trigger of 10.0 s: 9 of its last 9 batches overran.");
  CHECK(finding.severity > Severity::info);
  CHECK(lasting(28, 30).is_quiet());
  // It has recovered.
  CHECK(lasting(0, 15).is_quiet());
}

TEST_CASE("stream-lag: batches that follow each other and grow") {
  const Finding finding = MadeStream{.duration_ms = rising_by(1000, 2000), .rows = rising_by(500, 1000)}.finding();
  CHECK(contains(finding.title, "is slowing down: a batch went from 7.0 s for 3,500 rows to 27.0 s for 13,500"));
  CHECK(finding.severity > Severity::info);
  CHECK(MadeStream{.duration_ms = rising_by(100, 200)}.is_quiet());
  CHECK(MadeStream{.trigger_ms = 60'000, .duration_ms = rising_by(1000, 2000)}.is_quiet());
  // Long and steady, as any stream without a trigger may be.
  CHECK(MadeStream{.duration_ms = always(20'000)}.finding().severity == Severity::info);
}

TEST_CASE("stream-lag: state that is never dropped") {
  const Finding logged = finding_of(load_run("stream"), "stream-lag");
  CHECK(contains(logged.title, "no watermark: its deduplication grew from 0 to 1,000,000 rows"));
  CHECK(fix_kinds(logged) == "add-watermark fewer-state-partitions");

  MadeStream stream{.state = "stateStoreSave", .state_rows = rising_by(1e5)};
  CHECK(stream.finding().severity == Severity::warning);
  SUBCASE("a watermark that stands still") {
    stream.watermark_ms = always(5000);
    CHECK(fix_kinds(stream.finding()) == "move-watermark");
  }
  SUBCASE("a deduplication whose keys lack the event time") {
    stream.state = "dedupe";
    stream.watermark_ms = rising_by(2000);
    const auto by_keys = [&](const std::string& keys) {
      Application app = stream.app();
      add_measured_plan(app, "StreamingDeduplicate [" + keys + "], state info [ opId = 0 ] @ 1000");
      app.queries.back().description = SharedText("clicks\nid = a-1\nrunId = b-1\nbatch = 29");
      return found_in(app);
    };
    CHECK(by_keys("id#1L") == "stream-lag warning");
    CHECK(by_keys("id#1L, at#2-T600000ms").empty());
  }
  SUBCASE("a function may have timers of its own") {
    stream.state = "flatMapGroupsWithState";
    CHECK(stream.finding().severity == Severity::info);
  }
  SUBCASE("little of it") {
    stream.state_rows = rising_by(1000);
    CHECK(stream.is_quiet());
  }
  SUBCASE("every key has been seen") {
    stream.state_rows = [](int batch) { return std::min(batch, 10) * 1e5; };
    CHECK(stream.is_quiet());
  }
  SUBCASE("the watermark's delay has not passed yet") {
    stream.watermark_ms = rising_by(2000);
    CHECK(stream.is_quiet());
  }
}

TEST_CASE("stream-lag: many small partitions of state") {
  MadeStream stream{.state = "stateStoreSave", .state_rows = always(500), .commit_ms = 8000};
  CHECK(contains(stream.finding().title, "50% of its time committing 200 partitions of state on 8 slots"));
  CHECK(stream.finding().fixes.at(0).settings.at("spark.sql.shuffle.partitions") == "8");
  SUBCASE("few waves") { stream.state_partitions = 24; }
  SUBCASE("large stores") { stream.state_rows = always(1e8); }
  SUBCASE("time to spare") { stream.trigger_ms = 60'000; }
  CHECK(stream.is_quiet());
}

TEST_CASE("stream-lag judges the latest run of a restarted query, and leaves a healthy one alone") {
  Application app = MadeStream{.offsets_behind = rising_by(1000)}.app();
  app.streams.push_back(MadeStream().app().streams.at(0));
  CHECK(found_in(app).empty());
  CHECK_FALSE(contains(found_in(load_run("streaming")), "stream-lag"));
}

}  // namespace skewscope::test
