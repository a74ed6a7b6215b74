#include "server/api/spark/executor_shares.h"

#include "analyzer/stats/percentiles.h"

namespace skewscope::spark_api {
namespace {

// The sum of a metric, or the count of tasks with a status.
struct ShareField {
  std::string_view name;
  std::optional<Metric> metric;
  TaskStatus status = TaskStatus::success;
};

constexpr auto share_fields = std::to_array<ShareField>({
    {"taskTime", Metric::duration_ms},
    {"failedTasks", std::nullopt, TaskStatus::failed},
    {"succeededTasks", std::nullopt, TaskStatus::success},
    {"killedTasks", std::nullopt, TaskStatus::killed},
    {"inputBytes", Metric::input_bytes},
    {"inputRecords", Metric::input_records},
    {"outputBytes", Metric::output_bytes},
    {"outputRecords", Metric::output_records},
    {"shuffleRead", Metric::shuffle_read_bytes},
    {"shuffleReadRecords", Metric::shuffle_read_records},
    {"shuffleWrite", Metric::shuffle_write_bytes},
    {"shuffleWriteRecords", Metric::shuffle_write_records},
    {"memoryBytesSpilled", Metric::memory_spill_bytes},
    {"diskBytesSpilled", Metric::disk_spill_bytes},
});

using ExecutorShare = std::array<std::int64_t, share_fields.size()>;

// By position in Application::executors.
std::map<std::size_t, ExecutorShare> executor_shares(const TaskTable& tasks) {
  // Each counted row's share, looked up once. The fields are then added up a column at a time.
  std::map<std::size_t, ExecutorShare> shares;
  std::vector<ExecutorShare*> share_of_row(tasks.size());
  for (std::size_t row = 0; row < tasks.size(); ++row) {
    if (tasks.status(row) != TaskStatus::running && tasks.get(TaskField::late, row) == 0)
      share_of_row[row] = &shares[static_cast<std::size_t>(tasks.get(TaskField::executor, row))];
  }
  for (std::size_t at = 0; at < share_fields.size() && !shares.empty(); ++at) {
    const ShareField& field = share_fields.at(at);
    if (field.metric && is_always_zero(tasks, *field.metric)) continue;
    const auto values = field.metric ? tasks.values(*field.metric) : tasks.column(TaskField::status).values();
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (share_of_row[row] == nullptr) continue;
      std::int64_t& total = share_of_row[row]->at(at);
      total = saturating_add(
          total, field.metric ? values[row] : std::int64_t{values[row] == static_cast<std::int64_t>(field.status)});
    }
  }
  return shares;
}

}  // namespace

void write_executor_summary(JsonWriter& json, const Application& app, const TaskTable& tasks) {
  json.object("executorSummary", [&] {
    for (const auto& entry : executor_shares(tasks)) {
      json.object(app.executors.at(entry.first).id, [&] {
        for (std::size_t at = 0; at < share_fields.size(); ++at)
          json.field(share_fields.at(at).name, entry.second.at(at));
        json.field("isBlacklistedForStage", false);
        json.field("isExcludedForStage", false);
      });
    }
  });
}

void write_executor_distributions(JsonWriter& json, const TaskTable& tasks, std::span<const double> quantiles) {
  const auto shares = executor_shares(tasks);
  if (shares.empty()) return;
  json.object("executorMetricsDistributions", [&] {
    json.field("quantiles", quantiles);
    for (std::size_t at = 0; at < share_fields.size(); ++at) {
      std::vector<std::int64_t> values;
      values.reserve(shares.size());
      for (const auto& [executor, share] : shares) values.push_back(share.at(at));
      json.field(share_fields.at(at).name, percentiles(values, quantiles));
    }
  });
}

}  // namespace skewscope::spark_api
