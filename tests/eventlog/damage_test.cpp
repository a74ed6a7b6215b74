// Damage to bytes and lines: it costs only what it touches, and is reported by kind and count.
#include <doctest/doctest.h>

#include <algorithm>

#include "analyzer/model/text.h"
#include "tests/eventlog/log_text.h"
#include "tests/eventlog/packing.h"
#include "tests/support/files.h"

namespace skewscope::test {
namespace {

std::string sample_with(const std::string& extra_line) {
  std::vector<std::string> lines = sample_lines();
  lines.insert(lines.begin() + 20, extra_line);
  return joined(lines);
}

std::int64_t count_of(DamageKind kind, const Application& app) {
  const auto found = std::ranges::find(app.damage, kind, &Damage::kind);
  return found == app.damage.end() ? 0 : found->count;
}

}  // namespace

TEST_CASE("a malformed line is skipped, and its place is given") {
  const std::string task_end = line::task_end({.id = 9000, .stage = 6});
  const std::vector<std::string> lines = {
      task_end.substr(0, 200) + "\n",
      task_end.substr(100),
      std::string(5000, '\0') + "\n",
      "27/01/02 10:00:00 WARN a line of console output\n",
      "[1, 2]\n",
      "{}\n",
      "{\"Event\":7}\n",
      replaced(task_end, "}}}", "}}"),
      replaced(task_end, "}}}", "}}}}"),
      replaced(task_end, R"("Task ID":9000,)", ""),
      replaced(task_end, R"("Stage ID":6)", R"("Stage ID":"six")"),
      replaced(task_end, R"("Launch Time":2000)", R"("Launch Time":null)"),
      replaced(task_end, R"("Index":9000,)", R"("Index":9000 )"),
      repeated(R"({"Event":"x","a":)", 5000) + "1}\n",
  };
  for (const std::string& malformed : lines) {
    CAPTURE(malformed.substr(0, 300));
    const Application app = read_bytes(sample_with(malformed)).only();
    CHECK(without_damage(app) == sample_run());
    CHECK(app.damage == std::vector<Damage>{{DamageKind::malformed_line, 1, "line 21"}});
  }
}

TEST_CASE("a malformed first line does not hide the log") {
  const Application app = read_bytes("Last login: Mon Jan  4\n" + sample_text()).only();
  CHECK(without_damage(app) == sample_run());
  CHECK(damage_in(app) == "malformed-line 1");
}

TEST_CASE("an event that starts on the line of a broken one is kept") {
  const Application app = read_bytes(sample_with(line::task_start({}).substr(0, 60))).only();
  CHECK(without_damage(app) == sample_run());
  CHECK(damage_in(app) == "malformed-line 1");
}

TEST_CASE("unknown events and fields are no damage") {
  const std::string vendor = R"({"Event":"com.example.Heartbeat","Stage ID":"x","payload":[1,{"a":null}]})";
  const std::string text = replaced(sample_with(vendor + "\n"), R"("Result Size":)",
                                    R"("Vendor Metrics":{"Result Size":[1]},"Result Size":)");
  CHECK(read_bytes(text).only() == sample_run());
}

TEST_CASE("invalid UTF-8 is replaced, and no event is lost") {
  const Application app = read_bytes(replaced(log_around(job_of({{.id = 0}, {.id = 1}})), "worker", "h\xf4te")).only();
  CHECK(app.stages.at(0).complete_tasks == 2);
  CHECK(app.executors.at(0).host == "h\uFFFDte");
  CHECK(app.damage == std::vector<Damage>{{DamageKind::invalid_utf8, 4, "line 5"}});
}

TEST_CASE("half a surrogate pair keeps its event, and the report stays UTF-8") {
  for (const std::string half : {R"(\ud83d)", R"(\ude00)"}) {
    CAPTURE(half);
    const Application app = read_bytes(replaced(log_around(""), R"("test")", "\"cut " + half + '"')).only();
    CHECK(app.name.starts_with("cut "));
    CHECK(valid_utf8(app.name) == app.name);
  }
}

TEST_CASE("a log cut inside a line keeps every whole line") {
  const std::size_t whole_lines = sample_text().find('\n', 1'500'000) + 1;
  const Application expected = read_bytes(sample_text().substr(0, whole_lines)).only();
  CHECK(damage_in(expected).empty());
  CHECK_FALSE(expected.completed);

  const Application app = read_bytes(sample_text().substr(0, whole_lines + 150)).only();
  CHECK(without_damage(app) == expected);
  CHECK(damage_in(app) == "truncated 1");
}

TEST_CASE("a running application's log shows its unfinished tasks") {
  for (const auto& entry : std::filesystem::directory_iterator(fixture("running"))) {
    CAPTURE(entry.path());
    const Application app = read_path(entry.path()).only();
    const StageAttempt& join = *app.find_stage({6, 0});
    CHECK(damage_in(app) == "truncated 1");
    CHECK(join.status == StageStatus::active);
    CHECK(join.active_tasks > 0);
    CHECK(std::cmp_equal(join.tasks.size(), join.complete_tasks + join.active_tasks));
    const std::size_t oldest = join.tasks.size() - static_cast<std::size_t>(join.active_tasks);
    CHECK(join.tasks.status(oldest) == TaskStatus::running);
    CHECK(join.tasks.partition(oldest) == 42);
    CHECK(join.tasks.end_ms(oldest) == app.end_ms);
  }
}

TEST_CASE("a corrupt block costs only its own events") {
  for (const std::string codec : {"lz4", "lzf", "snappy"}) {
    CAPTURE(codec);
    std::string packed = read_file(sample_in(codec));
    packed.replace(packed.size() * 3 / 4, 600, 600, '\xff');
    const Application app = read_bytes(packed).only();
    CHECK(app.completed);
    CHECK(count_of(DamageKind::corrupt_block, app) == 1);
    // A block is at most 64 KiB, and a task's two events take 8.
    const std::int64_t lost = 200 - app.find_stage({6, 0})->complete_tasks;
    CHECK(lost > 0);
    CHECK(lost <= 10);
    CHECK(count_of(DamageKind::dropped_event, app) >= lost);
  }
}

TEST_CASE("a corrupt frame costs only its own events") {
  const std::string text = log_around(job_of({{.id = 0}}));
  const std::vector<std::string> halves = cut_into_parts(text, 2);
  for (const auto& frame_of : {zstd_of, gzip_of}) {
    const std::string lost = frame_of(line::job_start(1, 1, 1));
    for (const std::string& corrupt : {lost.substr(0, 4) + std::string(40, '\xff'), std::string(lost.size(), '\0')}) {
      const Application app = read_bytes(frame_of(halves[0]) + corrupt + frame_of(halves[1])).only();
      CHECK(without_damage(app) == read_bytes(text).only());
      CHECK(damage_in(app) == "corrupt-block 1");
    }
  }
}

TEST_CASE("a corrupt first block does not hide the log") {
  std::string packed = read_file(sample_in("lz4"));
  packed.replace(100, 50, 50, '\xff');
  const Application app = read_bytes(packed).only();
  CHECK(app.stages == sample_run().stages);
  CHECK(count_of(DamageKind::corrupt_block, app) == 1);
}

TEST_CASE("checksums are verified") {
  std::string lz4 = read_file(sample_in("lz4"));
  constexpr std::size_t checksum_offset = 17;
  lz4[lz4.find("LZ4Block", lz4.size() / 2) + checksum_offset] ^= 1;
  CHECK(count_of(DamageKind::corrupt_block, read_bytes(lz4).only()) == 1);

  std::string gzip = read_file(sample_in("gz"));
  gzip[gzip.size() - 6] ^= 1;
  CHECK(damage_in(read_bytes(gzip).only()) == "corrupt-block 1");
}

}  // namespace skewscope::test
