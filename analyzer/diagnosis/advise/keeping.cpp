#include "analyzer/diagnosis/advise/keeping.h"

#include "analyzer/diagnosis/plan/tables.h"

namespace skewscope {
namespace {

// A plain copy of such a table would be read no faster than the table.
bool only_reads_columnar_files(const Repeat& repeat) {
  if (repeat.kind != Repeat::Kind::read || repeat.stage->plan->kind(repeat.node) != NodeKind::scan) return false;
  const std::string format = parse_scan((*repeat.stage->plan)[repeat.node]).format;
  return format == "parquet" || format == "orc" || format == "delta" || format == "iceberg";
}

// AQE leaves a cached plan's last shuffle unmerged unless it may change it. On hundreds of tiny partitions, the actions
// can lose all that the cache saves.
Settings settings_for_cache(const Run& run, const RunStage& stage) {
  const std::string key = "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning";
  const SparkSettings settings = run.settings(stage.query);
  const auto merges = [&](NodeId node) { return stage.plan->kind(node) == NodeKind::shuffle_reader; };
  if (!settings.version().at_least(3, 2) || settings.flag(key) || std::ranges::none_of(stage.nodes(), merges))
    return {};
  return {{key, "true"}};
}

}  // namespace

Keeping advise_keeping(const Run& run, const RepeatedWork& work) {
  // Tasks may take half of that memory from the cache, and rows are less compressed there than in files and shuffles.
  constexpr double safe_share = 0.25;
  if (work.top.kind == Repeat::Kind::inference) return {Keeping::Way::give_schema};
  Keeping keeping;
  const bool is_local = run.settings().is_local();
  for (const Executor& executor : run.app().executors) {
    const bool lived_then = real(executor.added_ms) <= work.top.stage->end_ms &&
                            (!executor.removed_ms || real(*executor.removed_ms) >= work.top.stage->end_ms);
    if (lived_then && (is_local || executor.id != "driver")) keeping.storage_bytes += real(executor.max_storage_bytes);
  }
  const bool fits = keeping.storage_bytes <= 0 || work.kept_bytes <= safe_share * keeping.storage_bytes;
  if (!work.is_worth_keeping || (!fits && only_reads_columnar_files(work.top))) keeping.way = Keeping::Way::one_pass;
  else if (!fits) keeping.way = Keeping::Way::write_once;
  if (keeping.way == Keeping::Way::cache) keeping.settings = settings_for_cache(run, *work.top.stage);
  return keeping;
}

}  // namespace skewscope
