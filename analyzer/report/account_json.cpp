#include "analyzer/report/account_json.h"

#include "analyzer/diagnosis/word/time_words.h"
#include "analyzer/model/text.h"
#include "analyzer/model/units.h"

namespace skewscope {
namespace {

void write_time_part(JsonWriter& json, std::string_view key, std::string_view id, const TimeWords& words, double ms) {
  json.field(key, id);
  json.field("label", words.label);
  json.field("meaning", words.meaning);
  json.field("ms", rounded(ms));
}

template <class Part, std::size_t Count>
void write_time_parts(JsonWriter& json, const TimeSplit<Part, Count>& split,
                      const std::array<std::string_view, Count>& names) {
  for (std::size_t at = 0; at < Count; ++at) {
    if (rounded(split.ms.at(at)) <= 0) continue;
    json.object(
        [&] { write_time_part(json, "part", names.at(at), words_for(static_cast<Part>(at)), split.ms.at(at)); });
  }
}

void write_core_time(JsonWriter& json, double core_ms, const std::optional<Price>& price) {
  json.field("coreHours", core_ms / ms_per_hour);
  json.field("cost", price ? std::optional(price->of(core_ms)) : std::nullopt);
}

void write_kinds(JsonWriter& json, const TimeByKind& kinds, const TimeByPhase& driver, const TimeByResource& work) {
  json.key("timeAccount");
  json.begin_array();
  for (std::size_t at = 0; at < time_kind_names.size(); ++at) {
    const auto kind = static_cast<TimeKind>(at);
    json.object([&] {
      write_time_part(json, "kind", time_kind_names.at(at), words_for(kind), kinds[kind]);
      json.key("parts");
      json.begin_array();
      if (kind == TimeKind::driver) write_time_parts(json, driver, driver_phase_names);
      if (kind == TimeKind::work) write_time_parts(json, work, resource_names);
      json.end_array();
    });
  }
  json.end_array();
}

}  // namespace

void write_stage_time(JsonWriter& json, const StageTime& time) { write_kinds(json, time.kinds, {}, time.work); }

void write_account(JsonWriter& json, const Analysis& analysis) {
  const TimeAccount& account = analysis.account;
  write_kinds(json, account.kinds, account.driver, account.work);
  json.field("unexplainedMs", analysis.unexplained ? analysis.unexplained->ms : 0);
  write_core_time(json, account.held_core_ms, analysis.price);
  json.field("usedCoreHours", account.used_core_ms / ms_per_hour);
  json.field("currency", analysis.price ? std::optional(analysis.price->currency) : std::nullopt);
  const auto write_spender = [&](const Spender& spender) {
    json.field("label", spender.label);
    json.field("queryId", spender.query_id);
    json.field("stageId", spender.stage_id);
    json.field("planNode", spender.node);
    json.field("withUntimed", spender.with_untimed);
    json.field("ms", rounded(spender.ms));
    write_core_time(json, spender.core_ms, analysis.price);
  };
  json.object("mostTime", [&] {
    json.objects("queries", account.top_queries, write_spender);
    json.objects("stages", account.top_stages, write_spender);
    json.objects("operators", account.top_operators, write_spender);
  });
}

}  // namespace skewscope
