// The time account, and what goes with it, in the reports that people read.
#include <doctest/doctest.h>

#include "analyzer/error.h"
#include "analyzer/model/text.h"
#include "analyzer/report/readable_report.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

std::string text_report(const std::string& name, const ReadableOptions& options = {}, std::string_view settings = "") {
  const Application& app = load_run(name);
  return render_text(readable_report(app, analyze(app, Thresholds::from_toml(settings, "test")), options), false);
}

}  // namespace

TEST_CASE("a healthy text report fits one screen, and --all has the rest") {
  for (const char* name : {"even-join", "aqe-split", "streaming", "task-retry"}) {
    const std::string text = text_report(name, {.one_screen_if_calm = true});
    CAPTURE(text);
    CHECK(std::ranges::count(text, '\n') <= 24);
    CHECK(contains(text, "Where the time went"));
  }
  CHECK(contains(text_report("even-join", {.everything = true, .one_screen_if_calm = true}), "Median"));
  CHECK(contains(text_report("null-key", {.one_screen_if_calm = true}), "Median"));
}

TEST_CASE("a join that AQE split is named, with its numbers, before the account") {
  const std::string text = text_report("aqe-split");
  CHECK(text.find("AQE split the join in stage 8") < text.find("became 8 splits"));
  CHECK(text.find("became 8 splits") < text.find("Where the time went"));
  CHECK_FALSE(contains(text_report("even-join"), "AQE split"));
}

TEST_CASE("fixes come before the census") {
  const std::string text = text_report("null-key");
  REQUIRE(contains(text, "Confirm: "));
  CHECK(text.find("Fix: ") < text.find("Confirm: "));
}

TEST_CASE("a stage is called worth fixing only under a warning") {
  const Application& app = load_run("null-key");
  Analysis analysis = analyze(app);
  const auto text = [&] { return render_text(readable_report(app, analysis), false); };
  analysis.stages.back().band = SkewBand::worth_fixing;
  CHECK(contains(text(), "(worth-fixing)"));
  for (Finding& finding : analysis.findings) finding.severity = Severity::info;
  CHECK_FALSE(contains(text(), "worth-fixing"));
}

TEST_CASE("a price turns core-hours into money, and a wrong one is refused") {
  CHECK(contains(text_report("null-key", {}, "[price]\ncore_hour = 100\ncurrency = 'EUR'"), "0.054 core-hours, 5.3"));
  CHECK_FALSE(contains(text_report("null-key"), "USD"));
  for (const char* wrong :
       {"core_hour = -1", "core_hour = 'a'", "currency = 'EUR'", "core_hour = 1\ncurrency = '<b>'", "per_hour = 1"})
    CHECK_THROWS_WITH_AS(Thresholds::from_toml(std::string("[price]\n") + wrong, "test"), doctest::Contains("price."),
                         Error);
}

}  // namespace skewscope::test
