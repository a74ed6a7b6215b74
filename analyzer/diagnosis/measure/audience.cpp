#include "analyzer/diagnosis/measure/audience.h"

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

bool has_any_word(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return contains(text, word); });
}

// What Jupyter, Python's prompt and Scala's call the code that was typed into them.
bool was_typed(std::string_view call_site) {
  return has_any_word(call_site, {"<ipython-input-", "ipykernel_", "<stdin>", "<python-input-", "<console>"});
}

}  // namespace

bool serves_queries(const Run& run) {
  return has_any_word(run.app().name, {"Thrift JDBC", "HiveThriftServer", "Spark Connect", "SparkConnect", "kyuubi"});
}

bool is_interactive(const Run& run) {
  const SparkSettings settings = run.settings();
  // Databricks runs a scheduled notebook on a cluster that it names so.
  if (settings.is_databricks())
    return !settings.text("spark.databricks.clusterUsageTags.clusterName").starts_with("job-");
  const Application& app = run.app();
  return serves_queries(run) || !settings.text("spark.repl.class.uri").empty() ||
         has_any_word(app.name,
                      {"Spark shell", "PySparkShell", "pyspark-shell", "livy-session", "Zeppelin", "SparkSQL::"}) ||
         std::ranges::any_of(app.jobs, [](const Job& job) { return was_typed(job.name.view()); });
}

}  // namespace skewscope
