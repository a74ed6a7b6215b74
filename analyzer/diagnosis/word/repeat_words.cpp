#include "analyzer/diagnosis/word/repeat_words.h"

#include <fmt/core.h>

#include "analyzer/diagnosis/advise/keeping.h"
#include "analyzer/diagnosis/plan/lineage.h"
#include "analyzer/diagnosis/plan/operation.h"
#include "analyzer/diagnosis/prose.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// "query 5 (`collect`)". Spark's name for an action starts with the method that was called.
std::string action_phrase(const ActionRef& action) {
  if (action == ActionRef()) return "a job that the log lacks";
  const std::string_view name = action.query != nullptr ? action.query->description.view() : action.job->name.view();
  const std::string_view method = before(name, " ");
  const bool is_call = name.substr(method.size()).starts_with(" at ") && !contains(method, "$");
  return fmt::format("{} {}{}", action.query != nullptr ? "query" : "job",
                     action.query != nullptr ? action.query->id : std::int64_t{action.job->id},
                     is_call ? " (" + named(method) + ")" : "");
}

std::string repeated_thing(const Repeat& repeat) {
  const RunStage& stage = repeat.kind == Repeat::Kind::inference ? *repeat.other : *repeat.stage;
  if (stage.plan == nullptr) {
    const auto file =
        std::ranges::find_if(stage.main->rdds, [](const Rdd& rdd) { return contains(rdd.name.view(), "/"); });
    return file != stage.main->rdds.end() ? "the RDD from " + named(file->name.view())
                                          : fmt::format("the RDD of stage {}", repeat.other->id());
  }
  const NodeId node = repeat.node != no_node ? repeat.node : stage.fragment;
  const NodeKind kind = stage.plan->kind(node);
  if (is_join(kind) || kind == NodeKind::aggregate || kind == NodeKind::window || kind == NodeKind::grouped_function)
    return phrase_of(*stage.plan, node);
  const std::string table = named(table_of(*stage.plan, node));
  return repeat.kind == Repeat::Kind::computation ? "a DataFrame from " + table : table;
}

std::string repeat_title(const RepeatedWork& work) {
  const std::string thing = repeated_thing(work.top);
  const std::string times = work.times == 2 ? "twice" : human_count(work.times) + " times";
  switch (work.top.kind) {
    case Repeat::Kind::inference:
      return fmt::format("Spark read all {} of {} once more, only to learn its schema.", human_bytes(work.read_bytes),
                         thing);
    case Repeat::Kind::sampling:
      return fmt::format("A sort made Spark compute {} twice, once only to choose the sort's ranges.", thing);
    case Repeat::Kind::read:
      return fmt::format("Spark read {} {}{}.", thing, times,
                         work.read_bytes > 0 ? fmt::format(", {} each time", human_bytes(work.read_bytes)) : "");
    case Repeat::Kind::python_rdd:
      return work.read_bytes > 0
                 ? fmt::format("Spark read {} {}, {} each time.", thing, times, human_bytes(work.read_bytes))
                 : fmt::format("Spark seems to have computed {} {}.", thing, times);
    default:
      return fmt::format("Spark computed {} {}.", thing, times);
  }
}

std::string_view why_repeated(const RepeatedWork& work) {
  if (work.top.kind == Repeat::Kind::inference)
    return "Without a schema, Spark parses the files once to find the columns' types, and again for each action.";
  if (work.top.kind == Repeat::Kind::sampling)
    return "Spark samples a sort's input to share it out evenly, and then computes that input again to sort it.";
  if (work.actions.size() == 1)
    return "The query uses it in more than one place. Spark shares a shuffle only where each use needs the same "
           "columns and rows of it.";
  return "A DataFrame or RDD is a recipe, not a result. Each action runs it again from its source, unless it is "
         "cached.";
}

Fix cache_fix(const Settings& settings, bool is_rdd) {
  std::string set_up;
  for (const auto& [key, value] : settings) set_up += fmt::format("spark.conf.set(\"{}\", \"{}\")\n", key, value);
  const std::string code = fmt::format(
      "shared = <the repeated {}>.cache()\n<the actions, on shared>\nshared.unpersist()", is_rdd ? "RDD" : "DataFrame");
  return {.kind = "cache",
          .title = "Cache it before its first use",
          .explanation = sentences(
              {"Keep only the data that the actions need, and release it after the last one.",
               settings.empty() ? "" : "The setting lets AQE go on merging its small partitions once it is cached."}),
          .settings = settings,
          .snippets = {{"pyspark", set_up + code}, {"scala", set_up + "val " + code}}};
}

Fix keeping_fix(const Keeping& keeping, bool is_rdd) {
  using enum Keeping::Way;
  const Keeping::Way way = keeping.way;
  if (way == give_schema)
    return {
        .kind = "give-schema",
        .title = "Give the read its schema",
        .explanation = "Print the inferred one once with `df.schema.json()`, and pass it to the reader's schema()."};
  if (way == one_pass)
    return {.kind = "one-pass",
            .title = "Get the results from fewer actions",
            .explanation =
                "A cache or a copy would cost about as much as it saves. Drop counts that only feed a log, "
                "or take them during the write with observe()."};
  if (way == write_once) {
    Fix fix{.kind = "write-once",
            .title = "Write it once, and read that",
            .explanation = "It is too large to stay in memory. Select only the columns that the actions need."};
    if (!is_rdd)
      fix.snippets = {{"pyspark",
                       "<the repeated DataFrame>.write.parquet(\"<a new folder>\")\n"
                       "shared = spark.read.parquet(\"<a new folder>\")"}};
    return fix;
  }
  return cache_fix(keeping.settings, is_rdd);
}

}  // namespace

void word_repeated_work(const Run& run, const Found<RepeatedWork>& found, Finding& finding) {
  const RepeatedWork& work = found.facts;
  const Keeping keeping = advise_keeping(run, work);
  finding.title = repeat_title(work);
  finding.explanation = why_repeated(work);
  std::vector<std::string> actions;
  actions.reserve(work.actions.size());
  for (const ActionRef& action : work.actions) actions.push_back(action_phrase(action));
  finding.evidence = {fmt::format("It is done by {}.", human_list(actions))};
  if (work.top.rows > 0)
    finding.evidence.push_back(fmt::format("Stages {} and {} each got {} from the same steps over the same source.",
                                           std::min(work.top.other, work.top.stage)->id(),
                                           std::max(work.top.other, work.top.stage)->id(),
                                           counted(work.top.rows, "row")));
  if (work.top.kind == Repeat::Kind::python_rdd)
    finding.evidence.emplace_back(
        "The log shows that the actions share their input, but not which Python steps they share.");
  if (work.kept_bytes > 0 && keeping.storage_bytes > 0)
    finding.evidence.push_back(fmt::format("It holds roughly {} as stored, and the executors can cache up to {}.",
                                           human_bytes(work.kept_bytes), human_bytes(keeping.storage_bytes)));
  finding.fixes = {keeping_fix(keeping, work.top.stage->plan == nullptr)};
}

}  // namespace skewscope
