#include "analyzer/report/history_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

void write_run_mention(JsonWriter& json, const Outline& run) {
  json.field("id", run.app_id);
  json.field("attemptId", run.attempt_id);
  json.field("name", run.name);
  json.field("outcome", name_in(run_outcome_names, run.outcome));
  json.field("startTimeEpoch", run.start_ms);
  json.field("durationMs", run.duration_ms);
}

void write_run_or_null(JsonWriter& json, std::string_view name, const Outline* run) {
  json.key(name);
  run == nullptr ? json.null() : json.object([&] { write_run_mention(json, *run); });
}

void write_step_or_null(JsonWriter& json, std::string_view name, const std::optional<Step>& step) {
  json.key(name);
  step ? json.object([&] { write_step_fields(json, *step); }) : json.null();
}

void write_changes(JsonWriter& json, const std::vector<Change>& changes) {
  json.objects("changes", changes, [&](const Change& change) {
    json.field("kind", name_in(change_kind_names, change.kind));
    json.field("text", change.text);
  });
}

void write_finding_outline(JsonWriter& json, const FindingOutline& finding) {
  json.field("rule", finding.rule);
  json.field("severity", name_in(severity_names, finding.severity));
  json.field("title", finding.title);
  json.field("step", finding.step);
}

void write_time_changes(JsonWriter& json, std::span<const TimeChange> changes) {
  const auto write_times = [&](const TimeChange& change) {
    json.field("label", change.words.label);
    json.field("beforeMs", change.before_ms);
    json.field("afterMs", change.after_ms);
  };
  const auto where = [&](const auto& is_wanted) {
    std::vector<TimeChange> wanted;
    std::ranges::copy_if(changes, std::back_inserter(wanted), is_wanted);
    return wanted;
  };
  json.objects(
      "timeAccount", where([](const TimeChange& any) { return any.part.empty(); }), [&](const TimeChange& whole) {
        json.field("kind", name_in(time_kind_names, whole.kind));
        write_times(whole);
        json.objects("parts", where([&](const TimeChange& any) { return any.kind == whole.kind && !any.part.empty(); }),
                     [&](const TimeChange& part) {
                       json.field("part", part.part);
                       write_times(part);
                     });
      });
}

void write_kinds_of(JsonWriter& json, const Outline& run) {
  json.key("timeAccount");
  json.begin_array();
  for (std::size_t at = 0; at < std::min(run.kinds_ms.size(), time_kind_names.size()); ++at) {
    if (run.kinds_ms[at] == 0) continue;
    json.object([&] {
      json.field("kind", time_kind_names.at(at));
      json.field("ms", run.kinds_ms[at]);
    });
  }
  json.end_array();
}

// The steps of the latest runs first, and among those the longest.
std::vector<const Step*> steps_to_trend(std::span<const Outline> runs) {
  constexpr std::size_t max_trended_steps = 30;
  std::vector<const Step*> steps;
  for (std::size_t at = runs.size(); at-- > 0;) {
    for (const Step& step : runs[at].steps) {
      if (steps.size() < max_trended_steps && std::ranges::count(steps, step.key, &Step::key) == 0)
        steps.push_back(&step);
    }
  }
  return steps;
}

void write_step_trend(JsonWriter& json, const Step& trended, std::span<const Outline> runs,
                      std::span<const Judgement> judgements, std::size_t first) {
  json.field("key", trended.key);
  json.field("label", trended.label);
  const auto onset = onset_of(runs, judgements, trended.key);
  write_run_or_null(json, "onset", onset ? &runs[*onset] : nullptr);
  json.key("points");
  json.begin_array();
  for (std::size_t at = first; at < runs.size(); ++at) {
    const Step* step = runs[at].find_step(trended.key);
    step == nullptr ? json.null() : json.object([&] {
      write_step_fields(json, *step);
      json.field("aboveUsual", judgements[at].find_grown(step->key) != nullptr);
    });
  }
  json.end_array();
}

std::string measured_text(std::optional<std::int64_t> value, Unit unit) {
  return value ? human_value(static_cast<double>(*value), unit) : "not reported";
}

Block measures_table(const Comparison& comparison) {
  Block table{.kind = BlockKind::table, .rows = {{"", "First", "Second"}}};
  for (const Measure& measure : comparison.measures) {
    table.rows.push_back({std::string(measure.label), measured_text(measure.before, measure.unit),
                          measured_text(measure.after, measure.unit)});
  }
  return table;
}

// The kinds, and of their parts those that changed by a second or more.
Block time_table(const Comparison& comparison) {
  constexpr std::int64_t min_part_change_ms = 1000;
  const auto time = [](std::int64_t ms) { return human_time(static_cast<double>(ms)); };
  Block table{.kind = BlockKind::table, .rows = {{"", "First", "Second", "Change"}}};
  for (const TimeChange& change : comparison.time) {
    const std::int64_t size_ms = std::abs(change.added_ms());
    if (!change.part.empty() && size_ms < min_part_change_ms) continue;
    table.rows.push_back({change.part.empty() ? std::string(change.words.label)
                                              : fmt::format("{}: {}", words_for(change.kind).label, change.words.label),
                          time(change.before_ms), time(change.after_ms),
                          (change.added_ms() < 0 ? "−" : "+") + time(size_ms)});
  }
  return table;
}

Block steps_table(const Comparison& comparison) {
  constexpr std::size_t steps_shown = 10;
  const auto time = [](const std::optional<Step>& step) {
    return step ? human_time(static_cast<double>(step->duration_ms)) : "-";
  };
  const auto skew = [](const std::optional<Step>& step) { return step ? human_ratio(step->row_skew) : "-"; };
  Block table{.kind = BlockKind::table, .rows = {{"Stage", "First", "Second", "Row skew, first", "Row skew, second"}}};
  for (const StepPair& pair : std::span(comparison.steps).first(std::min(comparison.steps.size(), steps_shown))) {
    table.rows.push_back(
        {named(pair.either().label), time(pair.before), time(pair.after), skew(pair.before), skew(pair.after)});
  }
  return table;
}

std::string fixed_text(const FixedFinding& fixed, std::int64_t saved_ms) {
  std::string text = "Fixed: " + fixed.finding.title;
  if (!fixed.fix || !fixed.fix->saving_ms) return text;
  return fmt::format("{} The estimate for {} was a saving of {}; the jobs took {} {}.", text, fixed.fix->kind,
                     human_time(static_cast<double>(*fixed.fix->saving_ms)),
                     human_time(static_cast<double>(std::abs(saved_ms))), saved_ms < 0 ? "longer" : "less");
}

}  // namespace

void write_step_fields(JsonWriter& json, const Step& step) {
  json.field("stageId", step.stage.stage_id);
  json.field("attemptId", step.stage.attempt_id);
  json.field("durationMs", step.duration_ms);
  json.field("largestTaskMs", step.largest_task_ms);
  json.field("rows", step.rows);
  json.field("largestShare", step.largest_share);
  json.field("rowSkew", step.row_skew);
  json.field("timeSkew", step.time_skew);
  json.field("diskBytesSpilled", step.spill_bytes);
  json.field("numFailedTasks", step.failed_tasks);
}

void write_comparison(JsonWriter& json, const Comparison& comparison) {
  const auto write_finding_fields = [&](const FindingOutline& finding) { write_finding_outline(json, finding); };
  json.object([&] {
    write_run_or_null(json, "before", &comparison.before);
    write_run_or_null(json, "after", &comparison.after);
    json.field("verdict", comparison.verdict);
    json.field("regression", comparison.regression);
    json.field("savedMs", comparison.saved_ms);
    write_changes(json, comparison.changes);
    json.field("unchanged", unchanged_kinds(comparison.changes));
    json.objects("measures", comparison.measures, [&](const Measure& measure) {
      constexpr std::array<std::string_view, 4> unit_words = {"count", "bytes", "ms", "ns"};
      json.field("name", measure.name);
      json.field("label", measure.label);
      json.field("unit", name_in(unit_words, measure.unit));
      json.field("before", measure.before);
      json.field("after", measure.after);
    });
    const std::string time_change = largest_time_change(comparison.time);
    json.field("timeChange", unless_empty(time_change));
    write_time_changes(json, comparison.time);
    json.objects("steps", comparison.steps, [&](const StepPair& pair) {
      json.field("key", pair.either().key);
      json.field("label", pair.either().label);
      json.field("addedMs", pair.added_ms());
      write_step_or_null(json, "before", pair.before);
      write_step_or_null(json, "after", pair.after);
    });
    json.objects("settings", comparison.settings, [&](const SettingChange& setting) {
      json.field("key", setting.key);
      json.field("before", setting.before);
      json.field("after", setting.after);
    });
    json.objects("fixedFindings", comparison.fixed, [&](const FixedFinding& fixed) {
      write_finding_fields(fixed.finding);
      json.field("fix", fixed.fix ? std::optional(fixed.fix->kind) : std::nullopt);
      json.field("predictedSavingMs", fixed.fix ? fixed.fix->saving_ms : std::nullopt);
    });
    json.objects("newFindings", comparison.added, write_finding_fields);
    json.objects("remainingFindings", comparison.remaining, write_finding_fields);
  });
}

Document readable_comparison(const Comparison& comparison) {
  Document document;
  const auto add = [&](BlockKind kind, std::string text, Tone tone = Tone::plain) {
    document.push_back({.kind = kind, .text = std::move(text), .tone = tone});
  };
  const auto run_text = [](const Outline& run) { return fmt::format("{} ({})", named(run.name), named(run.app_id)); };
  add(BlockKind::title, run_text(comparison.before) + ", then " + run_text(comparison.after));
  add(BlockKind::paragraph, comparison.verdict, comparison.regression ? Tone::critical : Tone::plain);
  if (std::string change = largest_time_change(comparison.time); !change.empty())
    add(BlockKind::item, std::move(change));
  for (const FixedFinding& fixed : comparison.fixed)
    add(BlockKind::item, fixed_text(fixed, comparison.saved_ms), Tone::good);
  for (const FindingOutline& finding : comparison.added) add(BlockKind::item, "New: " + finding.title, Tone::warning);
  for (const FindingOutline& finding : comparison.remaining) add(BlockKind::item, "Still there: " + finding.title);
  document.push_back(measures_table(comparison));

  if (!comparison.time.empty()) {
    add(BlockKind::heading, "Where the time went");
    document.push_back(time_table(comparison));
  }

  add(BlockKind::heading, "What changed");
  for (const Change& change : comparison.changes) {
    if (change.kind != ChangeKind::settings) add(BlockKind::item, change.text + ".");
  }
  const auto value_text = [](const std::optional<std::string>& value) { return value ? named(*value) : "unset"; };
  for (const SettingChange& setting : comparison.settings) {
    add(BlockKind::item, fmt::format("{} went from {} to {}.", named(setting.key), value_text(setting.before),
                                     value_text(setting.after)));
  }
  if (const auto same = unchanged_kinds(comparison.changes); !same.empty())
    add(BlockKind::item, fmt::format("No change in {}.", human_list(same)));

  add(BlockKind::heading, "Stages, by change in time");
  document.push_back(steps_table(comparison));
  return document;
}

void write_trend_fields(JsonWriter& json, std::span<const Outline> runs, std::span<const RunState> states) {
  const std::size_t first = runs.size() - states.size();
  const std::vector<Judgement> judgements = judge_runs(runs);
  const auto [headline, severity] = pipeline_standing(runs, judgements, states.back());
  json.field("headline", headline);
  json.field("severity", severity ? std::optional(name_in(severity_names, *severity)) : std::nullopt);
  const std::optional<Usual> usual = judgements.back().usual;
  const std::string time_change =
      usual ? largest_time_change(time_changes(runs[usual->last_healthy], runs.back())) : "";
  json.field("timeChange", unless_empty(time_change));
  json.objects("runs", runs.subspan(first), [&](const Outline& run) {
    const auto at = static_cast<std::size_t>(&run - runs.data());
    const Judgement& judgement = judgements[at];
    write_run_mention(json, run);
    json.field("state", name_in(run_state_names, states[at - first]));
    json.field("diskBytesSpilled", run.spill_bytes);
    write_kinds_of(json, run);
    json.field("usualDurationMs", judgement.usual ? std::optional(judgement.usual->duration_ms) : std::nullopt);
    json.field("regression", judgement.regression);
    json.field("skewAboveUsual", !judgement.grown.empty());
    write_run_or_null(json, "lastHealthy", judgement.usual ? &runs[judgement.usual->last_healthy] : nullptr);
    write_changes(json, judgement.changes);
  });
  json.objects("steps", steps_to_trend(runs.subspan(first)),
               [&](const Step* step) { write_step_trend(json, *step, runs, judgements, first); });
}

}  // namespace skewscope
