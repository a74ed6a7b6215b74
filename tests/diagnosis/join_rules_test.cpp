// The rules about joins: for each a hit, a near miss, and a lookalike that has another cause.
#include <doctest/doctest.h>

#include "analyzer/model/text.h"
#include "tests/diagnosis/made_run.h"
#include "tests/support/logs.h"

namespace skewscope::test {

TEST_CASE("missed-broadcast") {
  const auto join_with = [](double small_bytes, const char* join_type) {
    Application app = edited_run("even-join", {{"], Inner", std::string("], ") + join_type}});
    set_sql_metric(app, "Exchange", 0, "data size", 40 * gib);
    set_sql_metric(app, "Exchange", 1, "data size", small_bytes);
    set_sql_metric(app, "Sort", 1, "sort time", 45'000);
    return app;
  };
  const Finding finding = finding_of(join_with(30 * mib, "Inner"), "missed-broadcast");
  CHECK(contains(code_of(finding, "broadcast", "pyspark"), ".join(F.broadcast(customers_df)"));
  CHECK(found_in(join_with(210 * mib, "Inner")).empty());
  CHECK(found_in(join_with(30 * mib, "RightOuter")).empty());
}

TEST_CASE("large-broadcast") {
  const auto broadcasting = [](double bytes) {
    Application app = load_run("small-dimension-broadcast");
    set_sql_metric(app, "BroadcastExchange", 0, "data size", bytes);
    return found_in(app);
  };
  CHECK(broadcasting(3 * gib) == "large-broadcast critical");
  CHECK(broadcasting(900 * mib).empty());
  // As large, but shuffled.
  Application shuffled = load_run("even-join");
  set_sql_metric(shuffled, "Exchange", 1, "data size", 3 * gib);
  CHECK(found_in(shuffled).empty());
}

TEST_CASE("nested-loop-join") {
  Application app = load_run("nested-loop-join");
  CHECK(contains(finding_of(app, "nested-loop-join").title, "6,000,000,000 pairs"));
  set_sql_metric(app, "BroadcastExchange", 0, "number of output rows", 45);
  CHECK(found_in(app).empty());
  // As many pairs, but against a single total.
  set_sql_metric(app, "BroadcastExchange", 0, "number of output rows", 1);
  set_sql_metric(app, "Filter", 0, "number of output rows", 6e9);
  CHECK(found_in(app).empty());
}

}  // namespace skewscope::test
