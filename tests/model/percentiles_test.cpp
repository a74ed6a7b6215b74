#include "analyzer/stats/percentiles.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace skewscope::test {

TEST_CASE("a percentile is an element, never a mean of two") {
  std::vector<std::int64_t> values = {40, 10, 30, 20};
  CHECK(percentiles(values, quartiles) == std::vector<std::int64_t>{10, 20, 30, 40, 40});
  values.clear();
  CHECK(percentiles(values, quartiles) == std::vector<std::int64_t>(5));
}

TEST_CASE("percentiles equal those of a full sort") {
  std::mt19937_64 random(1);
  const std::vector<double> quantiles = {0, 0.001, 0.25, 0.5, 0.5, 0.75, 0.999, 1};
  for (int round = 0; round < 300; ++round) {
    std::vector<std::int64_t> values(1 + (random() % (round % 2 == 0 ? 100 : 2000)));
    const auto shift = random() % 64;
    for (std::int64_t& value : values) value = static_cast<std::int64_t>(random()) >> shift;
    if (round % 3 == 0) values.back() = INT64_MAX;

    std::vector<std::int64_t> sorted = values;
    std::ranges::sort(sorted);
    std::vector<std::int64_t> expected;
    expected.reserve(quantiles.size());
    for (const double quantile : quantiles)
      expected.push_back(
          sorted[std::min(static_cast<std::size_t>(quantile * static_cast<double>(sorted.size())), sorted.size() - 1)]);
    CHECK(percentiles(values, quantiles) == expected);
  }
}

}  // namespace skewscope::test
