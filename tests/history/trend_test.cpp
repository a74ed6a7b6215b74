#include "analyzer/history/trend.h"

#include <doctest/doctest.h>

#include "analyzer/history/signals.h"
#include "analyzer/model/text.h"
#include "tests/history/outlines.h"

namespace skewscope::test {
namespace {

// Healthy runs, a day apart from 1 January 1970, with these durations.
std::vector<Outline> runs_lasting(const std::vector<std::int64_t>& seconds) {
  std::vector<Outline> runs(seconds.size(), outline_of_run("nightly-2"));
  for (std::size_t day = 0; day < runs.size(); ++day) {
    runs[day].start_ms = static_cast<std::int64_t>(day) * 86'400'000;
    runs[day].duration_ms = seconds[day] * 1000;
  }
  return runs;
}

std::vector<Signal> signals_of_last(const std::string& name, const std::vector<Outline>& runs) {
  return signals_of(load_run(name), analyze(load_run(name)), runs, judge_runs(runs));
}

}  // namespace

TEST_CASE("onset is night 5, a night before the runtime shows it, and nights 1 to 4 are quiet") {
  std::vector<Outline> runs = first_nights(6);
  for (std::size_t night = 0; night < runs.size(); ++night)
    runs[night].start_ms = static_cast<std::int64_t>(night) * 86'400'000;
  const std::vector<Judgement> judgements = judge_runs(runs);
  for (std::size_t night = 1; night <= 6; ++night) {
    CAPTURE(night);
    CHECK(judgements[night - 1].grown.size() == (night >= 5 ? 1 : 0));
    CHECK(judgements[night - 1].changes.size() == (night >= 5 ? 1 : 0));
    CHECK(judgements[night - 1].regression == (night == 6));
  }
  const std::string join = judgements[5].grown.at(0).step;
  CHECK(join.starts_with("inner join events × customers on customer_id"));
  CHECK(onset_of(runs, judgements, join) == 4);
  CHECK(judgements[5].usual->last_healthy == 3);
  CHECK(runs[5].find_step(join)->largest_task_rows == 463'856);
  CHECK(trend_change(runs, judgements)
            .value_or("")
            .ends_with("began on 5 January 1970 at 00:00 UTC; the runtime followed on 6 January 1970 at 00:00 UTC."));
  CHECK(trend_change(std::span(runs).first(5), judgements).value_or("").ends_with("the runtime does not show it yet."));
  CHECK_FALSE(trend_change(std::span(runs).first(4), judgements));
}

TEST_CASE("skew that begins on the third run has its onset there") {
  std::vector<Outline> runs = first_nights(6);
  runs.erase(runs.begin(), runs.begin() + 2);
  const std::vector<Judgement> judgements = judge_runs(runs);
  CHECK(onset_of(runs, judgements, judgements.at(3).grown.at(0).step) == 2);
  CHECK(judgements[2].usual->last_healthy == 1);
  CHECK(judgements[3].usual->last_healthy == 1);
  CHECK_FALSE(judgements[1].usual);
}

TEST_CASE("a step's key does not depend on its label") {
  const Application& app = load_run("nightly-6");
  Analysis analysis = analyze(app);
  const StageKey stage = *analysis.findings.at(0).stage;
  for (StageProfile& profile : analysis.stages) profile.label = "other words";
  CHECK(step_key_of(app, analysis, stage) == "inner join events × customers on customer_id");
}

TEST_CASE("a run that failed is a signal, though no finding says why") {
  std::vector<Outline> runs = runs_lasting({12});
  runs.back().outcome = RunOutcome::failed;
  CHECK(signals_of_last("nightly-2", runs).at(0).topic == "failure");
}

TEST_CASE("the onset and the hot key that follows are one signal, which says what changed") {
  CHECK(signals_of_last("nightly-4", first_nights(4)).empty());
  const std::vector<Signal> fifth = signals_of_last("nightly-5", first_nights(5));
  const std::vector<Signal> sixth = signals_of_last("nightly-6", first_nights(6));
  REQUIRE(fifth.size() == 1);
  REQUIRE(sixth.size() == 1);
  CHECK(fifth[0].finding.keys == std::vector<std::string>{"customer_id"});
  CHECK(std::tie(fifth[0].step, fifth[0].topic) == std::tie(sixth[0].step, sixth[0].topic));
  CHECK(sixth[0].finding.cause == Cause::hot_key);
  CHECK(sixth[0].headline.starts_with("took 23.2 s, usually 1"));
  CHECK(contains(sixth[0].context, "from 2% of the rows to 42%. No change in plan, settings and cluster since"));
}

TEST_CASE("a regression needs a baseline, half as long again, five seconds, and more than the usual spread") {
  const auto is_regression = [](const std::vector<std::int64_t>& seconds) {
    return judge_runs(runs_lasting(seconds)).back().regression;
  };
  CHECK(is_regression({100, 100, 100, 150}));
  CHECK_FALSE(is_regression({100, 100, 100, 149}));
  CHECK_FALSE(is_regression({100, 100, 900}));
  CHECK_FALSE(is_regression({2, 2, 2, 6}));
  CHECK_FALSE(is_regression({60, 100, 140, 200}));
}

TEST_CASE("slow runs stay out of the baseline, until they have lasted long enough to be usual") {
  std::vector<std::int64_t> seconds(40, 200);
  std::fill_n(seconds.begin(), 3, 100);
  const std::vector<Judgement> judgements = judge_runs(runs_lasting(seconds));
  CHECK(judgements[30].regression);
  CHECK_FALSE(judgements[31].regression);
  CHECK(judgements.back().usual->duration_ms == 200'000);
}

TEST_CASE("a regression that no finding explains is a signal of its own, with the changes") {
  std::vector<Outline> runs = runs_lasting({12, 12, 12, 60});
  runs.back().slots = 2;
  runs.back().settings["spark.executor.memory"] = "512m";
  const std::vector<Signal> signals = signals_of_last("nightly-2", runs);
  REQUIRE(signals.size() == 1);
  CHECK(signals[0].topic == "regression");
  CHECK(signals[0].context ==
        "`spark.executor.memory` changed. Task slots went from 8 to 2. No change in data and plan since 3 January 1970 "
        "at 00:00 UTC.");
}

TEST_CASE("another job under the same name is not judged by this one's runs") {
  std::vector<Outline> runs = runs_lasting({1, 1, 1});
  runs.push_back(outline_of_run("rdd-group-by-key"));
  CHECK_FALSE(judge_runs(runs).back().usual);
}

TEST_CASE("more partitions are no skew, though the median falls") {
  std::vector<Outline> runs = runs_lasting({12, 12, 12, 12});
  runs.back().steps.front().row_skew = 10;
  CHECK(judge_runs(runs).back().grown.empty());
  runs.back().steps.front().largest_share *= 10;
  CHECK(judge_runs(runs).back().grown.size() == 1);
}

}  // namespace skewscope::test
