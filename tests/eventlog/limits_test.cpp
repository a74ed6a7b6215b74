// Each limit, set low: at it a log is read, and past it refused by name. Endless inputs show that reading stops.
#include <doctest/doctest.h>

#include "analyzer/model/text.h"
#include "tests/eventlog/log_text.h"
#include "tests/eventlog/packing.h"
#include "tests/support/files.h"

namespace skewscope::test {
namespace {

class EndlessSource final : public ByteSource {
 public:
  EndlessSource(std::string opening, std::string pattern) : rest_(std::move(opening)), pattern_(std::move(pattern)) {}

  std::size_t read(std::span<char> buffer) override {
    if (rest_.empty()) rest_ = pattern_;
    const std::size_t count = rest_.copy(buffer.data(), buffer.size());
    rest_.erase(0, count);
    return count;
  }

 private:
  std::string rest_;
  std::string pattern_;
};

const Limits low_limits = {.text_bytes = 64 * mebibyte,
                           .line_bytes = 2 * mebibyte,
                           .wasted_bytes = 4 * mebibyte,
                           .archive_members = 100,
                           .spool_bytes = 8 * mebibyte};

std::string over_limit_message(const Read& read) {
  const Refusal refusal = refusal_in(read);
  CHECK(refusal.error.kind() == ErrorKind::over_limit);
  return refusal.sentence();
}

std::string refusal_of_endless(const std::string& opening, const std::string& pattern) {
  return over_limit_message(read_source(std::make_unique<EndlessSource>(opening, pattern), {.limits = low_limits}));
}

// A tar without the empty blocks that end it.
std::string open_tar_of(const Members& members) {
  const std::string tar = tar_of(members);
  return tar.substr(0, tar.size() - 1024);
}

}  // namespace

TEST_CASE("a log at a limit is read, and one past it is refused") {
  const auto check_limit = [](const std::string& text, std::int64_t Limits::* limit, std::int64_t needed,
                              const std::string& words) {
    CAPTURE(words);
    ReadOptions options;
    options.limits.*limit = needed;
    CHECK(read_bytes(text, options).refusals.empty());
    options.limits.*limit = needed - 1;
    CHECK(contains(over_limit_message(read_bytes(text, options)), words));
  };
  const std::string three_tasks = log_around(job_of({{.id = 0}, {.id = 1}, {.id = 2}}));
  const auto three = [](const auto& event_for) { return log_around(event_for(0) + event_for(1) + event_for(2)); };
  const std::string long_line = R"({"Event":"x","text":")" + std::string(mebibyte, 'x') + "\"}";

  check_limit(three_tasks, &Limits::tasks, 3, "more than 2 tasks");
  check_limit(three_tasks, &Limits::text_bytes, std::ssize(three_tasks), "the limit for one input");
  check_limit(log_around(long_line + "\n"), &Limits::line_bytes, std::ssize(long_line), "has a line longer than 1 MiB");
  check_limit(three([](int id) { return line::stage_submitted(id, 1); }), &Limits::records, 3, "2 stage attempts");
  check_limit(three([](int id) { return line::job_start(id, 0, 1); }), &Limits::records, 3, "2 jobs");
  check_limit(three([](int id) { return line::query_end(id); }), &Limits::records, 3, "2 SQL executions");
  check_limit(three([](int id) {
                return replaced(line::task_start({.id = id}), R"(:"1")", ":" + json_quoted(std::to_string(id)));
              }),
              &Limits::records, 3, "2 executors");
  check_limit(tar_of({{"app", three_tasks}, {".a", ""}, {".b", ""}}), &Limits::archive_members, 3, "2 members");
}

TEST_CASE("all text that the model keeps counts toward its memory limit") {
  const std::string large = std::string(300'000, 'x');
  const std::string node = line::plan_node("Scan");
  const std::vector<std::function<std::string(int)>> kinds = {
      [&](int id) { return line::query_start(id, line::plan_node("Scan", large)); },
      [&](int id) { return line::query_start(id, node, R"(,"physicalPlanDescription":")" + large + '"'); },
      [&](int id) { return line::query_start(id, node, R"(,"modifiedConfigs":{"a":")" + large + "\"}"); },
      [&](int id) { return line::query_start(id, R"({"metadata":{"a":")" + large + "\"}}"); },
      [&](int id) { return line::job_start(id, 0, 1, {{"spark.job.description", std::to_string(id) + large}}); },
      [&](int id) { return line::job_end(id, large); },
  };
  for (const auto& event_for : kinds) {
    const ReadOptions options{.limits = {.kept_bytes = mebibyte}};
    CHECK(read_bytes(log_around(event_for(0)), options).refusals.empty());
    const std::string text = log_around(event_for(0) + event_for(1) + event_for(2) + event_for(3));
    CHECK(contains(over_limit_message(read_bytes(text, options)), "more than 1 MiB of plans, texts and SQL metrics"));
  }
}

TEST_CASE("plans that AQE replaces are not held against the limit") {
  std::string events = line::query_start(1, line::plan_node("Scan"));
  for (std::size_t version = 0; version < 20; ++version)
    events += line::plan_update(1, line::plan_node("Scan", std::string(300'000 + version, 'x')));
  CHECK(read_bytes(log_around(events), {.limits = {.kept_bytes = mebibyte}}).only().queries.at(0).plans.size() == 1);
}

TEST_CASE("text without end is refused") {
  const std::string opening = line::log_start() + line::application_start();
  CHECK(contains(refusal_of_endless(opening, std::string(4096, 'x')), "has a line longer than 2 MiB"));
  for (const std::string& waste : {std::string("\n"), std::string("{}\n"), line::application_end(),
                                   line::driver_update(1, 1, 1), line::environment({{"a", "b"}})}) {
    CAPTURE(waste);
    CHECK(contains(refusal_of_endless(opening, repeated(waste, 100)), "4 MiB of blank, malformed, repeated"));
  }
  const std::string unknown_event = R"({"Event":"x","text":")" + std::string(60'000, 'x') + "\"}\n";
  CHECK(contains(refusal_of_endless(opening, unknown_event), "expands to more than 64 MiB"));
}

TEST_CASE("codecs that take in bytes without end and give no text are refused") {
  const std::string junk = zstd_of(std::string(mebibyte, 'x'));
  for (const std::string& inner : {std::string("LZ4Block"), std::string("ZV\1"), gzip_of("{"), zstd_of("{")}) {
    CAPTURE(inner);
    CHECK(contains(refusal_of_endless(zstd_of(inner), junk), "4 MiB of blank"));
  }
  CHECK(contains(refusal_of_endless("", repeated(zstd_of(""), 1000)), "4 MiB of blank"));
}

TEST_CASE("archives that expand without end are refused") {
  const std::string zeros(mebibyte, '\0');
  CHECK(contains(refusal_of_endless("", zstd_of(open_tar_of({{"zeros", zeros}}))), "4 MiB of blank"));
  CHECK(contains(refusal_of_endless("", zstd_of(repeated(open_tar_of({{"folder/", ""}}), 100))), "4 MiB of blank"));
  CHECK(contains(refusal_of_endless("", zstd_of(open_tar_of({{"empty", ""}}))), "more than 100 members"));
  CHECK(contains(refusal_of_endless("", zstd_of(open_tar_of({{"events_1_app", zeros}}))), "limit for rolled parts"));

  // Each level multiplies the one below by sixteen: 64 GiB in all.
  std::string bomb = zeros;
  for (int level = 0; level < 4; ++level) bomb = zip_of(Members(16, {"part", bomb}));
  CHECK(contains(over_limit_message(read_bytes(bomb, {.limits = low_limits})), "4 MiB of blank"));
}

TEST_CASE("rolled parts may not take far more disk than their archive") {
  const std::string zip = zip_of({{"events_1_app", std::string(4 * mebibyte, '\n')}});
  const Limits limits{.spool_free_bytes = mebibyte, .spool_expansion = 100};
  CHECK(contains(over_limit_message(read_bytes(zip, {.limits = limits})), "limit for rolled parts"));
}

TEST_CASE("layers are limited, so an archive that holds itself ends") {
  std::string packed = log_around("");
  for (int layer = 0; layer < Limits{}.nesting; ++layer)
    packed = layer % 2 == 0 ? gzip_of(packed) : zip_of({{"a", packed}});
  CHECK(read_bytes(packed).only().id == "app-1");
  CHECK(contains(over_limit_message(read_bytes(zstd_of(packed))), "too many archives and codecs"));
}

TEST_CASE("a log in many layers is not taken for waste") {
  const std::string packed = zip_of({{"a.tar", tar_of({{"app", sample_text()}})}}, "zip:compression=store");
  CHECK(read_bytes(packed, {.limits = {.wasted_bytes = mebibyte}}).only() == sample_run());
}

TEST_CASE("a member past a run's limit costs only itself") {
  const Read read =
      read_bytes(zip_of({{"large", sample_text()}, {"small", log_around("")}}), {.limits = {.tasks = 10}});
  CHECK(refusal_in(read).name == "log: large");
  REQUIRE(read.applications.size() == 1);
  CHECK(read.applications[0].id == "app-1");
}

TEST_CASE("reading stops when it is cancelled") {
  std::stop_source stop;
  const ReadOptions options{.stop = stop.get_token(), .on_progress = [&](std::size_t) { stop.request_stop(); }};
  for (const std::string codec : {"lz4", "zstd"})
    CHECK_THROWS_WITH_AS(read_path(sample_in(codec), options), doctest::Contains("is stopping"), Error);
}

}  // namespace skewscope::test
