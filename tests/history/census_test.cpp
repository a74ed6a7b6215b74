#include "analyzer/history/census.h"

#include <doctest/doctest.h>

#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

KeyCount number_key(std::int64_t value, std::int64_t rows) {
  return {{{KeyLiteral::Kind::number, std::to_string(value)}}, rows};
}

Census census_with(std::vector<KeyCount> top, const std::string& column = "customer_id") {
  return {.table = "events", .columns = {column}, .total_rows = 1000, .top = std::move(top)};
}

std::string hot_key_in(const std::string& run, const Census& census) {
  const Application& app = load_run(run);
  const auto named = name_hot_key(analyze(app).findings.at(0), std::span(&census, 1));
  return named ? key_text(*named->key) : "none";
}

}  // namespace

TEST_CASE("the key behind a hot partition is the one that hashes to it, though another is commoner") {
  CHECK(hot_key_in("minus-one-key", census_with({number_key(7, 500), number_key(-1, 400)})) == "-1");
  CHECK(hot_key_in("null-key-coalesced", census_with({number_key(7, 500), {{{}}, 400}})) == "NULL");
  CHECK(hot_key_in("minus-one-key", census_with({number_key(7, 500)})) == "none");
  CHECK(hot_key_in("minus-one-key", census_with({number_key(-1, 1)})) == "none");
  CHECK(hot_key_in("minus-one-key", census_with({number_key(-1, 400)}, "product_id")) == "none");
}

TEST_CASE("a census names a key only for a table that the step reads, in any letter case") {
  Census census = census_with({number_key(-1, 400)}, "Customer_ID");
  for (const std::string table : {"EVENTS", "sales.Events"}) {
    census.table = table;
    CHECK(hot_key_in("minus-one-key", census) == "-1");
  }
  for (const std::string table : {"refunds", "old_events", "tmp"}) {
    census.table = table;
    CHECK(hot_key_in("minus-one-key", census) == "none");
  }
}

TEST_CASE("hot keys are those past the share, and the salts even out the hottest") {
  const Census census = census_with({number_key(1, 200), number_key(2, 100), number_key(3, 99)});
  CHECK(hot_keys_of(census, 0.1).size() == 2);
  CHECK(salt_count_for(census, 0.1) == 58);  // 200 rows, against 700 over 200 partitions
  CHECK(salt_count_for(census, 0.5) == 1);
  CHECK(salt_count_for(census_with({number_key(1, 1000)}), 0.1) == 200);
  CHECK(census_signal(census, 0.1)->finding.title == "The key `1` has 20% of the rows of `events (customer_id)`.");
  CHECK_FALSE(census_signal(census, 0.5));
  CHECK(hot_keys_of({}, 0.1).empty());
}

}  // namespace skewscope::test
