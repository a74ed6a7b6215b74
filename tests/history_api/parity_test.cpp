// Skewscope's figures against the saved replies of Spark's History Server, field by field and in the same order.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <set>

#include "analyzer/eventlog/bytes/unwrap.h"
#include "tests/history_api/served_runs.h"
#include "tests/support/logs.h"
#include "tests/support/memory_source.h"

namespace skewscope::test {
namespace {

using rapidjson::Value;

const Value absent;

std::string text_of(const Value& value) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  value.Accept(writer);
  return std::string(buffer.GetString()).substr(0, 150);
}

// What docs/history-server-api.md lists as left out or different.
bool is_compared(const Value& object, std::string_view key) {
  static const std::set<std::string_view> never = {"accumulatorUpdates", "executorLogs",    "attributes",
                                                   "memoryMetrics",      "memoryUsed",      "diskUsed",
                                                   "rddBlocks",          "resourceProfiles"};
  if (never.contains(key)) return false;
  if (key == "peakMemoryMetrics") return object.HasMember("hostPort");
  // Spark times what never ended against today's date.
  return key != "duration" || !object.HasMember("status") || object["status"] != "RUNNING";
}

// Adds a line for each place where ours lacks or contradicts Spark's. Extra fields are allowed.
void compare(const Value& spark, const Value& ours, const std::string& place, std::string& differences) {
  if (spark.IsObject() && ours.IsObject()) {
    for (const auto& member : spark.GetObject()) {
      const auto found = ours.FindMember(member.name);
      if (is_compared(spark, member.name.GetString()))
        compare(member.value, found == ours.MemberEnd() ? absent : found->value, place + "." + member.name.GetString(),
                differences);
    }
  } else if (spark.IsArray() && ours.IsArray() && spark.Size() == ours.Size()) {
    // Spark keeps these in hash sets.
    const auto in_order = [&](const Value& list) {
      std::vector<const Value*> items;
      for (const Value& item : list.GetArray()) items.push_back(&item);
      if (place.ends_with("JobIds")) std::ranges::sort(items, {}, [](const Value* id) { return id->GetInt(); });
      return items;
    };
    const auto spark_items = in_order(spark);
    const auto our_items = in_order(ours);
    for (std::size_t at = 0; at < spark_items.size(); ++at)
      compare(*spark_items[at], *our_items[at], fmt::format("{}[{}]", place, at), differences);
  } else if (spark != ours) {
    differences += fmt::format("{}: Spark has {}, not {}\n", place, text_of(spark), text_of(ours));
  }
}

struct Answer {
  std::string run;
  rapidjson::Document saved;
};

std::vector<Answer> answers_in(const std::string& folder) {
  std::vector<Answer> answers;
  for (const auto& entry : std::filesystem::directory_iterator(fixture(folder))) {
    if (!entry.is_regular_file()) continue;
    const std::string text = read_all(*unwrap(std::make_unique<FileSource>(entry.path()), 1, [](DamageKind) {}).bytes);
    const std::string name = entry.path().filename();
    answers.push_back({name.substr(0, name.find('.')), parsed_json(text)});
  }
  REQUIRE_FALSE(answers.empty());
  return answers;
}

void check_replies_in(const std::string& folder) {
  for (const Answer& answer : answers_in(folder)) {
    ServedRuns served;
    const std::string root = served.store(load_run(answer.run));
    std::string differences;
    for (const auto& saved : answer.saved["replies"].GetObject()) {
      const Response reply = served.get(root + saved.name.GetString());
      // An error was saved as its status.
      const std::string body = reply.status == 200 ? reply.body : std::to_string(reply.status);
      compare(saved.value, parsed_json(body), answer.run + saved.name.GetString(), differences);
    }
    CHECK_MESSAGE(differences.empty(), differences.substr(0, 4000));
  }
}

}  // namespace

TEST_CASE("jobs, stages, tasks, executors and SQL equal the History Server's") { check_replies_in("answers"); }

TEST_CASE("so do the replies and the statuses for every parameter") { check_replies_in("answers/parameters"); }

TEST_CASE("the report's totals and percentile tables equal the History Server's") {
  for (const Answer& answer : answers_in("answers")) {
    const rapidjson::Document report = parsed_json(report_json(load_run(answer.run)));
    const Value& replies = answer.saved["replies"];
    const Value& spark_stages = replies["/stages"];
    REQUIRE(report["stages"].Size() == spark_stages.Size());
    std::string differences;
    const Value* spark = spark_stages.End();
    for (const Value& stage : report["stages"].GetArray()) {
      --spark;
      const std::string place = fmt::format("/stages/{}/{}", stage["stageId"].GetInt(), stage["attemptId"].GetInt());
      for (const char* total :
           {"status", "numTasks", "numCompleteTasks", "numFailedTasks", "numKilledTasks", "executorRunTime",
            "inputBytes", "outputBytes", "shuffleReadBytes", "shuffleWriteBytes", "diskBytesSpilled"})
        compare((*spark)[total], stage[total], place + "." + total, differences);
      const auto summary = replies.FindMember((place + "/taskSummary?quantiles=0,0.25,0.5,0.75,1").c_str());
      compare(summary == replies.MemberEnd() ? absent : summary->value, stage["taskSummary"], place, differences);
    }
    CHECK_MESSAGE(differences.empty(), answer.run, "\n", differences);
  }
}

}  // namespace skewscope::test
