// The words that every step of the diagnosis shares.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace skewscope {

enum class Severity : std::uint8_t { info, warning, critical };
enum class Confidence : std::uint8_t { low, medium, high };

// Spark's own API calls a run completed even when it failed.
enum class RunOutcome : std::uint8_t { succeeded, failed, incomplete };

// Why a few tasks held a stage up. The first five are data skew.
enum class Cause : std::uint8_t {
  hot_key,
  few_keys,
  single_partition,
  uneven_input,
  row_explosion,
  slow_executor,
  gc,
  warm_up,
  slow_task
};

// What a stage's partitions were made for.
enum class Operator : std::uint8_t { unknown, join, aggregate, window, repartition, sort, explode, scan };

// Why a stage was or was not flagged as held up.
enum class Standing : std::uint8_t { unremarkable, even, slight, not_awaited, rule_off, flagged };

struct StageStanding {
  Standing kind = Standing::unremarkable;
  std::optional<Cause> cause;
  double lost_ms = 0;
};

// What AQE's skew test compares, for the hot partition of the skewed side.
struct AqeSizes {
  double partition_bytes = 0;
  double median_bytes = 0;
  double threshold_bytes = 0;
  double factor = 0;
};

constexpr std::array<std::string_view, 8> operator_names = {"",     "join",    "aggregate", "window", "repartition",
                                                            "sort", "explode", "scan"};
constexpr std::array<std::string_view, 3> severity_names = {"info", "warning", "critical"};
constexpr std::array<std::string_view, 3> confidence_names = {"low", "medium", "high"};
constexpr std::array<std::string_view, 3> run_outcome_names = {"succeeded", "failed", "incomplete"};
constexpr std::array<std::string_view, 9> cause_names = {"hot-key",      "few-keys",      "single-partition",
                                                         "uneven-input", "row-explosion", "slow-executor",
                                                         "gc",           "warm-up",       "slow-task"};

constexpr bool is_data_skew(Cause cause) { return cause <= Cause::row_explosion; }

}  // namespace skewscope
