#include "analyzer/diagnosis/word/stream_words.h"

#include <fmt/core.h>

#include "analyzer/diagnosis/advise/stream_cure.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/word/findings.h"
#include "analyzer/model/stream_names.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

struct TroubleWords {
  StreamLag::Trouble trouble;
  std::string does;  // follows "Stream `clicks`"
  std::string why;
};

std::string batches_counted(std::size_t count) {
  return count == 1 ? "1 batch" : human_count(real(count)) + " batches";
}

std::string backlog_amount(GrowingBacklog::Unit unit, double amount) {
  if (unit == GrowingBacklog::Unit::ms) return human_time(amount);
  if (unit == GrowingBacklog::Unit::bytes) return human_bytes(amount);
  return counted(amount, unit == GrowingBacklog::Unit::files ? "file" : "offset");
}

TroubleWords backlog_words(const GrowingBacklog& backlog) {
  return {StreamLag::Trouble::backlog,
          fmt::format("falls behind {}: its lag grew from {} to {} in {}", named(name_of(*backlog.source)),
                      backlog_amount(backlog.unit, backlog.from), backlog_amount(backlog.unit, backlog.to),
                      batches_counted(backlog.batches)),
          fmt::format(
              "Data arrives {} it is read, so results come ever later, and what the source stops retaining is lost.",
              backlog.arrival_ratio > 0 ? human_ratio(backlog.arrival_ratio) + " as fast as" : "faster than")};
}

std::string_view state_noun(const StreamState& state) {
  if (state.name.starts_with("dedupe")) return "deduplication";
  if (state.name == "symmetricHashJoin") return "join";
  if (contains(state.name, "WithState")) return "stateful function";
  return state.name.empty() ? "stateful step" : "aggregation";
}

TroubleWords state_words(const GrowingState& growth) {
  constexpr std::array<std::string_view, 3> reasons = {"it has no watermark", "its watermark does not move",
                                                       "its keys leave out the watermark's column"};
  return {StreamLag::Trouble::state,
          fmt::format("drops no state, because {}: its {} grew from {} to {}{}", name_in(reasons, growth.reason),
                      state_noun(*growth.state), human_count(growth.from_rows), counted(growth.to_rows, "row"),
                      growth.bytes > 0 ? fmt::format(" ({})", human_bytes(growth.bytes)) : ""),
          "Spark drops state only when a watermark passes it. Otherwise it grows until the batches slow down and the "
          "executors run out of memory or disk."};
}

std::vector<TroubleWords> troubles_in_words(const StreamLag& lag) {
  using enum StreamLag::Trouble;
  const std::string batch_time = human_time(lag.recent.duration_ms);
  std::vector<TroubleWords> all;
  if (lag.backlog) all.push_back(backlog_words(*lag.backlog));
  if (lag.late) {
    all.push_back({late,
                   fmt::format("takes {} for a batch on a trigger of {}: {} of its last {} overran", batch_time,
                               human_time(lag.trigger_ms.value_or(0)), human_count(real(lag.late->count)),
                               batches_counted(lag.recent.count)),
                   "A batch that overruns delays the next, which then has more to read."});
  }
  if (lag.slowing) {
    all.push_back(
        {slowing,
         fmt::format("is slowing down: a batch went from {} for {} to {} for {}", human_time(lag.slowing->early_ms),
                     counted(lag.slowing->early_rows, "row"), batch_time, human_count(lag.recent.input_rows)),
         "It no longer waits between batches, and each takes all that arrived during the one before."});
  }
  if (lag.state) all.push_back(state_words(*lag.state));
  if (const auto& cost = lag.state_partitions) {
    all.push_back(
        {state_partitions,
         fmt::format("spends {} of its time committing {} of state on {}", human_share(cost->share),
                     counted(cost->partitions, "partition"), counted(lag.slots, "slot")),
         "In every batch each partition of the state is a task and a checkpoint file, however little it holds."});
  }
  if (lag.chief == never_waits) {
    all.push_back({never_waits, fmt::format("runs batches of {} with no pause between them", batch_time),
                   "That is usual without a trigger. With a shorter trigger, the stream misses it every time."});
  }
  return all;
}

Fix bound_state_fix(const GrowingState& growth) {
  if (growth.reason == GrowingState::Reason::stalled_watermark) {
    return {.kind = "move-watermark",
            .title = "Find what holds the watermark back",
            .explanation =
                "It follows the latest event time of the slowest input. Look for an input without new rows, "
                "for event times that are NULL, and for one far in the future that it has jumped to."};
  }
  const std::string_view noun = state_noun(*growth.state);
  std::string_view how =
      "Call withWatermark() on the event time, group by a window of that column, and write in append or update mode.";
  if (noun == "deduplication")
    how =
        "Call withWatermark() on the event time, and add that column to the keys. From Spark 3.5, "
        "dropDuplicatesWithinWatermark() needs no such key.";
  if (noun == "join")
    how = "Call withWatermark() on both inputs, and bound the difference of their event times in the join's condition.";
  if (noun == "stateful function") how = "Give each key a timeout or a time to live, and remove its state then.";
  // No code: how late a row may come is the user's decision, and it changes the result.
  return {
      .kind = "add-watermark",
      .title = "Let a watermark drop old state",
      .explanation = fmt::format("{} Rows that come later than the watermark's delay are then dropped, and a change "
                                 "of keys needs a new checkpoint.",
                                 how)};
}

Fix stream_fix(const StreamLag& lag, const StreamCure& cure) {
  const double amount = real(cure.amount);
  switch (cure.kind) {
    case StreamCure::Kind::bound_state:
      return bound_state_fix(lag.state.value_or(GrowingState()));
    case StreamCure::Kind::fewer_state_partitions:
      return settings_fix("fewer-state-partitions", fmt::format("Keep the state in {}", counted(amount, "partition")),
                          "The checkpoint fixes this number, and AQE does not merge them. So the setting takes effect "
                          "only with a new checkpoint, which starts without the state. Allow for growth.",
                          {{std::string(setting::shuffle_partitions), std::to_string(cure.amount)}});
    case StreamCure::Kind::raise_limit:
      return {.kind = "raise-batch-limit",
              .title = amount > 0 ? fmt::format("Raise the source's option `maxOffsetsPerTrigger` to {}", cure.amount)
                                  : "Raise the source's limit on a batch",
              .explanation =
                  "The stream leaves data unread and then waits for its trigger. For files the limits are "
                  "`maxFilesPerTrigger` and `maxBytesPerTrigger`."};
    case StreamCure::Kind::quicker_listing:
      return {.kind = "quicker-listing",
              .title = "Make the source quicker to ask",
              .explanation =
                  "Finding what is new takes longer than processing it. A file source lists its whole folder "
                  "for each batch: move old files away, as its option `cleanSource` does."};
    case StreamCure::Kind::larger_batches:
      return {.kind = "larger-batches",
              .title = "Run fewer, larger batches",
              .explanation =
                  "Planning and the checkpoint's logs take longer than the rows do, and cost the same for a "
                  "batch of any size. Raise the source's limit on a batch, or the trigger's interval."};
    case StreamCure::Kind::more_slots:
      break;
  }
  return {.kind = "add-capacity",
          .title = amount > 0
                       ? fmt::format("Make the batches cheaper, or give the stream about {}", counted(amount, "slot"))
                       : "Make the batches cheaper, or give the stream more slots",
          .explanation =
              fmt::format("It has {}. Act on any finding about its stages first. More slots help only with as "
                          "many tasks: Kafka gives one for each partition, unless `minPartitions` asks for more.",
                          counted(lag.slots, "slot"))};
}

}  // namespace

void word_stream_lag(const Run& /*run*/, const Found<StreamLag>& found, Finding& finding) {
  const StreamLag& lag = found.facts;
  for (const TroubleWords& words : troubles_in_words(lag)) {
    if (words.trouble != lag.chief) {
      finding.evidence.push_back(fmt::format("It {}.", words.does));
      continue;
    }
    finding.title = fmt::format("Stream {} {}.", named(name_of(*lag.stream)), words.does);
    finding.explanation = words.why;
  }
  const RecentBatches& recent = lag.recent;
  finding.evidence.push_back(fmt::format(
      "A recent batch reads {} in {}: {} to find them, {} to plan, {} to run and {} for the checkpoint's logs.",
      counted(recent.input_rows, "row"), human_time(recent.duration_ms), human_time(recent.offsets_ms),
      human_time(recent.planning_ms), human_time(recent.work_ms), human_time(recent.checkpoint_ms)));
  if (lag.trigger_ms) {
    finding.evidence.push_back(
        fmt::format("Spark does not log the trigger, but the batches that waited start on multiples of {}.",
                    human_time(*lag.trigger_ms)));
  } else if (!recent.waits) {
    finding.evidence.emplace_back(
        "Each batch starts as the last one ends, so any trigger is shorter than a batch. Spark does not log it.");
  }
  for (const StreamCure& cure : advise_stream(lag)) finding.fixes.push_back(stream_fix(lag, cure));
}

}  // namespace skewscope
