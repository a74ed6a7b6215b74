#include "analyzer/diagnosis/word/python_words.h"

#include <fmt/core.h>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/word/findings.h"

namespace skewscope {
namespace {

std::string python_subject(const PythonCall& call) {
  if (call.names.empty()) return "Python code";
  return fmt::format("The Python function{} {}", call.names.size() > 1 ? "s" : "", named_list(call.names));
}

std::string_view why_python_is_slow(PythonCall::Style style) {
  using enum PythonCall::Style;
  if (style == rows)
    return "Each row is sent to a Python process, handled on its own by the interpreter, and sent back. Spark's "
           "optimiser cannot see into the function.";
  if (style == batches)
    return "Rows reach it in Arrow's batches, which is cheap, so the time is most likely that of its own code.";
  if (style == groups)
    return "It is called once for each group, with a pandas frame that is built for that call. Many small groups "
           "cost more than their rows do.";
  return "Every record of a Python RDD is pickled, and handled on its own by the interpreter.";
}

Fix built_in_fix(PythonCall::Style style) {
  using enum PythonCall::Style;
  if (style == rdd)
    return {.kind = "use-built-in",
            .title = "Write the step with DataFrame functions",
            .explanation = "They run in the JVM, on whole columns, and no record is pickled."};
  if (style == groups)
    return {.kind = "use-built-in",
            .title = "Use a window or an aggregate, if one can say the same",
            .explanation = "Running totals, ranks, rolling figures and differences from a group's mean all can."};
  return {.kind = "use-built-in",
          .title = "Use built-in functions, if they can say the same",
          .explanation =
              "Spark has them for text, URLs, JSON, dates and arrays. Check that yours treats NULL and bad "
              "input as the Python did.",
          .snippets = {{"pyspark", R"(result = <its input>.withColumn("<its column>", F.expr("<the same in SQL>")))"}}};
}

Fix vectorise_fix() {
  return {.kind = "vectorise",
          .title = "Otherwise make it a pandas UDF",
          .explanation = "It pays when the body works on the whole Series, and little when it still loops over rows.",
          .snippets = {{"pyspark",
                        "import pandas as pd\n\n"
                        "@F.pandas_udf(\"<its return type>\")\n"
                        "def vectorised(values: pd.Series) -> pd.Series:\n"
                        "    return <the same, on the whole Series>"}}};
}

Fix profile_fix(const SparkSettings& settings, PythonCall::Style style) {
  const bool has_session_profiler = settings.version().at_least(4, 0) && style != PythonCall::Style::rdd;
  return {.kind = "profile-python",
          .title = "Profile the function",
          .explanation = sentences(
              {"Look for apply() or a loop over rows, and for a model or connection that is set up in every call.",
               has_session_profiler
                   ? "For one run, set `spark.sql.pyspark.udf.profiler` to `perf` and call `spark.profile.show()`."
                   : "For one run, set `spark.python.profile` to true and call `sc.show_profiles()`."})};
}

}  // namespace

void word_python_function(const Run& run, const Found<PythonCall>& found, Finding& finding) {
  constexpr double microseconds_per_ms = 1000;
  const RunStage& stage = found.worst();
  const PythonCall& call = found.facts;
  finding.title = fmt::format("{} took {}{} of the task time of stage {} ({}).", python_subject(call),
                              call.is_timed ? "" : "up to ", human_share(share_of(call.task_ms, stage.task_ms)),
                              stage.id(), named(stage.label));
  finding.explanation = why_python_is_slow(call.style);
  finding.evidence = {
      fmt::format("It saw {} in {} of task time, which is {} µs a row.", counted(call.rows, "row"),
                  human_time(call.task_ms), human_count(microseconds_per_ms * share_of(call.task_ms, call.rows))),
      call.is_timed ? "Spark timed its Python workers. The time lost leaves out their start."
                    : "Spark did not time it. This is the time in which the tasks' own threads neither computed, "
                      "collected garbage nor shuffled, and it includes any untimed work that feeds the function."};
  finding.fixes = {built_in_fix(call.style),
                   call.style == PythonCall::Style::rows ? vectorise_fix() : profile_fix(run.settings(), call.style)};
}

}  // namespace skewscope
