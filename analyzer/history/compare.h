// What differs between two runs.
#pragma once

#include "analyzer/history/time_change.h"

namespace skewscope {

enum class ChangeKind : std::uint8_t { data, plan, settings, cluster };

constexpr std::array<std::string_view, 4> change_kind_names = {"data", "plan", "settings", "cluster"};

struct Change {
  ChangeKind kind = ChangeKind::data;
  std::string text;
};

struct Measure {
  std::string_view name;  // in JSON
  std::string_view label;
  Unit unit = Unit::count;
  std::optional<std::int64_t> before;  // nothing where the engine does not report it
  std::optional<std::int64_t> after;
};

struct StepPair {
  std::optional<Step> before;
  std::optional<Step> after;

  const Step& either() const { return after ? *after : *before; }
  std::int64_t added_ms() const { return (after ? after->duration_ms : 0) - (before ? before->duration_ms : 0); }
};

struct SettingChange {
  std::string key;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

struct FixedFinding {
  FindingOutline finding;
  std::optional<FixOutline> fix;  // the offered fix that the later run seems to use, or else the first
};

struct Comparison {
  Outline before;
  Outline after;
  std::string verdict;
  bool regression = false;
  std::int64_t saved_ms = 0;  // in the time that jobs ran, which leaves out starting up
  std::vector<Change> changes;
  std::vector<Measure> measures;
  std::vector<TimeChange> time;
  std::vector<StepPair> steps;  // by the size of the change, either way
  std::vector<SettingChange> settings;
  std::vector<FixedFinding> fixed;
  std::vector<FindingOutline> added;
  std::vector<FindingOutline> remaining;
};

Comparison compare(Outline before, Outline after);

// In the order of ChangeKind.
std::vector<Change> changes_between(const Outline& before, const Outline& after);

// The kinds that no change has, by name.
std::vector<std::string> unchanged_kinds(const std::vector<Change>& changes);

// Whether a duration is so far above another that noise does not explain it.
bool is_much_slower(std::int64_t duration_ms, std::int64_t usual_ms);

// Whether a step's largest task has outgrown the others, in a step that matters to its run.
bool has_grown_skewed(const Step& step, const Outline& run, double usual_row_skew, double usual_share);

}  // namespace skewscope
