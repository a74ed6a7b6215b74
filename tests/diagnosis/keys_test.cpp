#include <doctest/doctest.h>

#include "analyzer/diagnosis/explain/keys/placeholders.h"
#include "analyzer/diagnosis/explain/keys/spark_hash.h"
#include "tests/diagnosis/made_run.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

std::int32_t hash_of(KeyValue value) { return spark_hash(std::array{std::move(value)}); }

std::string placeholder_at(const KeyColumn& column, std::int64_t reducer, std::int64_t partitions = 200) {
  const auto found = placeholder_in({column}, {reducer, reducer, partitions});
  return found ? found->literals.front() : "(none)";
}

}  // namespace

TEST_CASE("the hash is Spark's") {
  CHECK(hash_of({}) == 42);
  CHECK(hash_of(0) == 933'211'791);
  CHECK(hash_of(-1) == -1'604'776'387);
  CHECK(hash_of(std::int64_t{0}) == -1'670'924'195);
  CHECK(hash_of(std::int64_t{-1}) == -939'490'007);
  CHECK(hash_of("") == 142'593'372);
  CHECK(hash_of("-1") == -2'030'830'193);
  CHECK(hash_of("unknown") == 677'635'436);
  CHECK(hash_of("é") == 2'119'106'806);

  std::array<int, 4> filled{};
  for (std::int64_t id = 0; id < 10'000; ++id)
    ++filled.at(static_cast<std::size_t>(partition_of(std::array{KeyValue(id % 10 < 6 ? 0 : id % 100)}, 4)));
  CHECK(filled == std::array{800, 7100, 1000, 1100});
}

TEST_CASE("a placeholder is named by its type's hash") {
  CHECK(placeholder_at({"bigint"}, 42) == "NULL");
  CHECK(placeholder_at({"bigint", false}, 42) == "(none)");
  CHECK(placeholder_at({"bigint"}, 5) == "0");
  CHECK(placeholder_at({"int"}, 5) == "(none)");
  CHECK(placeholder_at({"int"}, 191) == "0");
  CHECK(placeholder_at({"date"}, 191) == "DATE '1970-01-01'");
  CHECK(placeholder_at({"string"}, 36) == "'unknown'");
  CHECK(placeholder_at({""}, 13) == "-1");
  CHECK(placeholder_at({""}, 172) == "''");
}

TEST_CASE("a match that is too likely chance is not named") {
  CHECK(placeholder_in({{"bigint"}}, {42, 42, 200})->coincidence == doctest::Approx(3.0 / 200).epsilon(0.001));
  CHECK(placeholder_at({"bigint"}, 42 % 4, 4) == "(none)");
  CHECK_FALSE(placeholder_in({{"bigint"}}, {10, 80, 200}));
}

TEST_CASE("of two placeholders in an uncertain range, the likelier is named and the other mentioned") {
  const auto found = placeholder_in({{"string"}}, {35, 36, 200, 35.4});
  CHECK(found->text == "unknown");
  CHECK(found->rivals == std::vector<std::string>{"'0'"});
}

TEST_CASE("NULL is ruled out where Spark filters it before the shuffle") {
  CHECK(finding_of(load_run("null-key"), "hot-key").hot_key == "NULL");
  CHECK_FALSE(finding_of(edited_run("null-key", {{"LeftOuter", "Inner"}}), "hot-key").hot_key);
}

}  // namespace skewscope::test
