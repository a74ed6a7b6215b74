// The settings that a query ran with: its session's, then the application's, then Spark's defaults.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/application.h"

namespace skewscope {

namespace setting {
constexpr std::string_view adaptive = "spark.sql.adaptive.enabled";
constexpr std::string_view skew_join = "spark.sql.adaptive.skewJoin.enabled";
constexpr std::string_view skew_factor = "spark.sql.adaptive.skewJoin.skewedPartitionFactor";
constexpr std::string_view skew_threshold = "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes";
constexpr std::string_view force_skew_join = "spark.sql.adaptive.forceOptimizeSkewedJoin";
constexpr std::string_view advisory_size = "spark.sql.adaptive.advisoryPartitionSizeInBytes";
constexpr std::string_view coalesce = "spark.sql.adaptive.coalescePartitions.enabled";
constexpr std::string_view parallelism_first = "spark.sql.adaptive.coalescePartitions.parallelismFirst";
constexpr std::string_view min_partition_size = "spark.sql.adaptive.coalescePartitions.minPartitionSize";
constexpr std::string_view broadcast_threshold = "spark.sql.autoBroadcastJoinThreshold";
constexpr std::string_view shuffle_partitions = "spark.sql.shuffle.partitions";
constexpr std::string_view initial_partitions = "spark.sql.adaptive.coalescePartitions.initialPartitionNum";
constexpr std::string_view max_exact_partitions = "spark.shuffle.minNumPartitionsToHighlyCompress";
constexpr std::string_view accurate_block_size = "spark.shuffle.accurateBlockThreshold";
constexpr std::string_view accurate_block_factor = "spark.shuffle.accurateBlockSkewedFactor";
constexpr std::string_view merge_repartition = "spark.databricks.delta.merge.repartitionBeforeWrite.enabled";
constexpr std::string_view max_split_size = "spark.sql.files.maxPartitionBytes";
constexpr std::string_view speculation = "spark.speculation";
constexpr std::string_view executor_memory = "spark.executor.memory";
constexpr std::string_view driver_memory = "spark.driver.memory";
constexpr std::string_view max_result_size = "spark.driver.maxResultSize";
constexpr std::string_view dynamic_allocation = "spark.dynamicAllocation.enabled";
}  // namespace setting

// A setting that bears on skew, with the value that the run had.
struct EffectiveSetting {
  std::string key;
  std::string value;
  bool is_default = false;
};

class SparkSettings {
 public:
  explicit SparkSettings(const Application& app, const Query* query = nullptr);

  SparkVersion version() const { return version_; }
  bool is_databricks() const { return !text("spark.databricks.clusterUsageTags.sparkVersion").empty(); }
  bool is_local() const;

  // Empty for a key that is unset and has no default here.
  std::string_view text(std::string_view key) const { return as_set(key).value_or(default_of(key)); }
  // Each of these gives the default for a value that does not parse.
  bool flag(std::string_view key) const;
  double number(std::string_view key) const;
  double bytes(std::string_view key) const;

  // In local mode tasks run in the driver.
  std::string_view task_heap_key() const { return is_local() ? setting::driver_memory : setting::executor_memory; }
  // The setting that decides how many partitions a shuffle starts with.
  std::string_view shuffle_partitions_key() const;
  // The size up to which AQE merges the partitions of a shuffle.
  double coalescing_target(double shuffle_bytes, double slots) const;
  double smallest_coalesced_bytes() const;

  // Those that this version of Spark has.
  std::vector<EffectiveSetting> skew_settings() const;

 private:
  std::optional<std::string_view> as_set(std::string_view key) const;
  std::string_view default_of(std::string_view key) const;

  const Application* app_;
  const Query* query_;
  SparkVersion version_;
};

bool runs_in_stream(const Application& app, const StageAttempt& stage);

// In Spark's syntax, rounded down to a whole unit: "512KB", "3MB".
std::string size_setting(double bytes);

}  // namespace skewscope
