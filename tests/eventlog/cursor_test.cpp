// The shortcuts in reading a line must give what reading it token by token gives.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>

#include "analyzer/eventlog/parse/chunk_parser.h"
#include "tests/eventlog/log_text.h"

namespace skewscope::test {
namespace {

using Updates = std::vector<std::pair<std::int64_t, std::int64_t>>;

ParsedChunk parsed_line(const std::string& line) {
  const std::string padded = line + std::string(chunk_padding, '\n');
  ParsedChunk chunk;
  ChunkParser().parse({padded.data(), line.size()}, chunk);
  return chunk;
}

// Nothing for a malformed line.
std::optional<Updates> updates_in(const std::string& accumulables) {
  const ParsedChunk chunk = parsed_line(line::task_end({.accumulables = accumulables}));
  if (chunk.events.empty()) return std::nullopt;
  Updates updates;
  for (const auto& update : std::get<event::TaskEnd>(chunk.events.front()).sql_updates)
    updates.emplace_back(update.id, update.value);
  return updates;
}

std::string accumulable_of(const std::string& id, const std::string& update, const std::string& value = R"("9")") {
  return fmt::format(
      R"({{"ID":{},"Name":"rows","Update":{},"Value":{},"Internal":true,"Count Failed Values":true,"Metadata":"sql"}})",
      id, update, value);
}

}  // namespace

TEST_CASE("integers of every length are read, bare or quoted, with or without space around them") {
  std::mt19937_64 random(3);
  for (int round = 0; round < 640; ++round) {
    const auto number = static_cast<std::int64_t>((random() >> 1) >> (round % 64));
    const std::int64_t update = round % 5 == 0 ? -number : number;
    const std::string compact = accumulable_of(std::to_string(number), fmt::format("\"{}\"", update));
    for (const std::string& form : {compact, replaced(compact, ",", " ,\t"), replaced(compact, ":", " : ")})
      CHECK_MESSAGE((updates_in(form) == Updates{{number, update}}), form);
  }
}

TEST_CASE("what only looks like a number is no update") {
  for (const std::string update : {R"("")", R"("1/")", R"("1:")", R"("1 2")", R"("1.5 GiB")", R"("é1")", R"("-")", "7",
                                   R"("99999999999999999999")", "null", R"(["1"])", R"({"Update":"1"})"})
    CHECK_MESSAGE((updates_in(accumulable_of("1", update) + "," + accumulable_of("2", R"("3")")) == Updates{{2, 3}}),
                  update);
}

TEST_CASE("an accumulable in another layout than Spark's gives the same update") {
  const std::string usual = accumulable_of("4", R"("5")");
  for (const std::string& form :
       {std::string(R"({"Update":"5","ID":4})"), accumulable_of("4.0", R"("5")"),
        accumulable_of("4", R"("5")", R"([{"ID":6,"Update":"7"},"}"])"), replaced(usual, "true", "false"),
        replaced(usual, "rows", R"(\",\"Update\":\"6\")"), replaced(usual, "\"}", R"(","More":{}})")})
    CHECK_MESSAGE((updates_in(fmt::format("{},{}", form, usual)) == Updates{{4, 5}, {4, 5}}), form);
}

TEST_CASE("a task's end that is cut anywhere, and then closed, is never read past its line") {
  const std::string whole = line::task_end({.accumulables = accumulable_of("4", R"("5")")});
  const std::size_t nested_end = whole.rfind("}}");
  for (std::size_t size = whole.find("\"Task Info\":{") + 1; size < nested_end; ++size) {
    const ParsedChunk chunk = parsed_line(whole.substr(0, size) + "}\n" + whole);
    CHECK_MESSAGE(chunk.events.size() + static_cast<std::size_t>(chunk.malformed.count) == 2, size);
    CHECK(std::get<event::TaskEnd>(chunk.events.back()).sql_updates.size() == 1);
  }
}

}  // namespace skewscope::test
