// Spark's syntax for settings, and text for people.
#include "analyzer/model/text.h"

#include <doctest/doctest.h>

#include "analyzer/model/damage.h"
#include "analyzer/model/settings.h"

namespace skewscope::test {

TEST_CASE("sizes are read as Spark reads them") {
  CHECK(parse_byte_size("256MB") == 256 << 20);
  CHECK(parse_byte_size(" 64k ") == 64 << 10);
  CHECK(parse_byte_size("10485760b") == 10 << 20);
  CHECK(parse_byte_size("-1") == -1);
  CHECK(parse_byte_size("3", 1 << 20) == 3 << 20);
  for (const std::string rejected : {"", "1.5g", "64 MB", "64MiB", "1bb", "g", "9000000p"}) {
    CAPTURE(rejected);
    CHECK_FALSE(parse_byte_size(rejected).has_value());
  }
}

TEST_CASE("numbers and flags must be whole") {
  CHECK(parse_integer(" 200 ") == 200);
  CHECK_FALSE(parse_integer("200x").has_value());
  CHECK(parse_real("5.0") == 5.0);
  CHECK_FALSE(parse_real("nan").has_value());
  CHECK(parse_boolean("TRUE") == true);
  CHECK_FALSE(parse_boolean("yes").has_value());
}

TEST_CASE("a vendor's version is Spark's, and an unknown one is current") {
  CHECK(SparkVersion::parse("3.3.0-amzn-0") == SparkVersion{3, 3});
  CHECK(SparkVersion::parse("4.0.0").at_least(3, 5));
  CHECK_FALSE(SparkVersion::parse("3.1.3").at_least(3, 2));
  CHECK(SparkVersion::parse("").at_least(4, 1));
}

TEST_CASE("text is repaired and cut between characters") {
  CHECK(valid_utf8("caf\xe9!") == "caf\uFFFD!");
  CHECK(valid_utf8("cut \xe2\x82") == "cut \uFFFD");
  CHECK(first_line("\n  first\r\nsecond", 100) == "first");
  CHECK(first_line("café au lait", 4) == "caf…");
}

TEST_CASE("damage of one kind adds up, and keeps its first place") {
  std::vector<Damage> all;
  add_damage(all, {DamageKind::truncated, 1, ""});
  add_damage(all, {DamageKind::malformed_line, 2, "line 5"});
  add_damage(all, {DamageKind::malformed_line, 3, "line 90"});
  add_damage(all, {DamageKind::missing_part, 0, "part 1"});
  CHECK(all == std::vector<Damage>{{DamageKind::malformed_line, 5, "line 5"}, {DamageKind::truncated, 1, ""}});
  CHECK(describe(all[0]) == "Lines that are not a valid event were skipped (first: line 5).");
}

}  // namespace skewscope::test
