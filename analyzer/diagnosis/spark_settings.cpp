#include "analyzer/diagnosis/spark_settings.h"

#include <fmt/core.h>

#include <cmath>

#include "analyzer/stats/estimates.h"

namespace skewscope {
namespace {

struct KnownSetting {
  std::string_view key;
  std::string_view default_value;
  int since_major = 0;
  int since_minor = 0;
};

constexpr auto known_settings = std::to_array<KnownSetting>({
    {setting::adaptive, "true", 3, 0},
    {setting::skew_join, "true", 3, 0},
    {setting::skew_threshold, "256MB", 3, 0},
    {setting::skew_factor, "5", 3, 0},
    {setting::force_skew_join, "false", 3, 3},
    {setting::advisory_size, "64MB", 3, 0},
    {setting::coalesce, "true", 3, 0},
    {setting::parallelism_first, "true", 3, 2},
    {setting::min_partition_size, "1MB", 3, 2},
    {setting::broadcast_threshold, "10MB"},
    {setting::shuffle_partitions, "200"},
    {setting::max_split_size, "128MB"},
    {setting::speculation, "false"},
    {setting::executor_memory, "1g"},
    {setting::driver_memory, "1g"},
    {setting::max_result_size, "1g"},
    {setting::dynamic_allocation, "false"},
});

}  // namespace

SparkSettings::SparkSettings(const Application& app, const Query* query)
    : app_(&app), query_(query), version_(SparkVersion::parse(app.spark_version)) {}

std::optional<std::string_view> SparkSettings::as_set(std::string_view key) const {
  for (const Settings* settings : {query_ != nullptr ? &query_->settings : nullptr, &app_->settings}) {
    if (settings == nullptr) continue;
    if (const auto found = settings->find(key); found != settings->end()) return found->second;
  }
  return std::nullopt;
}

std::string_view SparkSettings::default_of(std::string_view key) const {
  if (key == setting::adaptive && !version_.at_least(3, 2)) return "false";
  // These bear on skew too rarely to be listed for every run.
  if (key == setting::max_exact_partitions) return "2000";
  if (key == setting::accurate_block_size) return "100MB";
  const auto* const known = std::ranges::find(known_settings, key, &KnownSetting::key);
  return known == known_settings.end() ? std::string_view() : known->default_value;
}

bool SparkSettings::is_local() const {
  const std::string_view master = text("spark.master");
  return master == "local" || master.starts_with("local[");
}

bool SparkSettings::flag(std::string_view key) const {
  return parse_boolean(text(key)).value_or(default_of(key) == "true");
}

double SparkSettings::number(std::string_view key) const {
  const auto value = parse_real(text(key));
  return value && std::isfinite(*value) ? *value : parse_real(default_of(key)).value_or(0);
}

double SparkSettings::bytes(std::string_view key) const {
  const std::int64_t bare_unit = key.ends_with(".memory") ? 1 << 20 : 1;
  return real(parse_byte_size(text(key), bare_unit).value_or(parse_byte_size(default_of(key)).value_or(0)));
}

std::string_view SparkSettings::shuffle_partitions_key() const {
  const bool is_overridden = as_set(setting::initial_partitions) && flag(setting::adaptive) && flag(setting::coalesce);
  return is_overridden ? setting::initial_partitions : setting::shuffle_partitions;
}

double SparkSettings::smallest_coalesced_bytes() const {
  return version_.at_least(3, 2) ? bytes(setting::min_partition_size) : 0;
}

double SparkSettings::coalescing_target(double shuffle_bytes, double slots) const {
  const double advisory = bytes(setting::advisory_size);
  const bool fills_slots = flag(setting::parallelism_first) && !is_databricks();
  return std::max(
      {fills_slots ? std::min(advisory, shuffle_bytes / slots) : advisory, smallest_coalesced_bytes(), 1.0});
}

std::vector<EffectiveSetting> SparkSettings::skew_settings() const {
  std::vector<EffectiveSetting> all;
  for (const KnownSetting& known : known_settings) {
    if (version_.at_least(known.since_major, known.since_minor))
      all.push_back({std::string(known.key), std::string(text(known.key)), !as_set(known.key)});
  }
  return all;
}

bool runs_in_stream(const Application& app, const StageAttempt& stage) {
  return std::ranges::any_of(stage.job_ids, [&](std::int32_t id) {
    const Job* job = app.find_job(id);
    return job != nullptr && job->streaming;
  });
}

std::string size_setting(double bytes) {
  for (const auto& [unit, name] : {std::pair(gib, "GB"), std::pair(mib, "MB"), std::pair(kib, "KB")}) {
    if (bytes >= 8 * unit || (bytes >= unit && std::fmod(bytes, unit) == 0))
      return fmt::format("{:.0f}{}", std::floor(bytes / unit), name);
  }
  return fmt::format("{:.0f}B", std::floor(bytes));
}

}  // namespace skewscope
