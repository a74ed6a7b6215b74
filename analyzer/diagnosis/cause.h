// The words that every step of the diagnosis shares.
#pragma once

#include <array>
#include <cstdint>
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

constexpr std::array<std::string_view, 3> severity_names = {"info", "warning", "critical"};
constexpr std::array<std::string_view, 3> confidence_names = {"low", "medium", "high"};
constexpr std::array<std::string_view, 3> run_outcome_names = {"succeeded", "failed", "incomplete"};
constexpr std::array<std::string_view, 9> cause_names = {"hot-key",      "few-keys",      "single-partition",
                                                         "uneven-input", "row-explosion", "slow-executor",
                                                         "gc",           "warm-up",       "slow-task"};

constexpr bool is_data_skew(Cause cause) { return cause <= Cause::row_explosion; }

}  // namespace skewscope
