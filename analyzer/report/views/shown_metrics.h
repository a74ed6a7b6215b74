// The task metrics that pages show, in their order and under their titles.
#pragma once

#include <array>
#include <string_view>

#include "analyzer/model/metrics.h"

namespace skewscope {

struct ShownMetric {
  Metric metric;
  std::string_view key;
  std::string_view title;
  bool primary;  // the others are shown on request
};

constexpr auto shown_metrics = std::to_array<ShownMetric>({
    {Metric::duration_ms, "durationMs", "Duration", true},
    {Metric::input_records, "inputRecords", "Input rows", true},
    {Metric::input_bytes, "inputBytes", "Input", true},
    {Metric::shuffle_read_records, "shuffleReadRecords", "Shuffle rows read", true},
    {Metric::shuffle_read_bytes, "shuffleReadBytes", "Shuffle read", true},
    {Metric::shuffle_write_records, "shuffleWriteRecords", "Shuffle rows written", true},
    {Metric::shuffle_write_bytes, "shuffleWriteBytes", "Shuffle write", true},
    {Metric::output_records, "outputRecords", "Output rows", true},
    {Metric::output_bytes, "outputBytes", "Output", true},
    {Metric::memory_spill_bytes, "memoryBytesSpilled", "Spill (memory)", true},
    {Metric::disk_spill_bytes, "diskBytesSpilled", "Spill (disk)", true},
    {Metric::gc_ms, "gcMs", "GC time", true},
    {Metric::peak_memory_bytes, "peakMemoryBytes", "Peak memory", true},
    {Metric::run_ms, "runMs", "Run time", false},
    {Metric::cpu_ns, "cpuNs", "CPU time", false},
    {Metric::fetch_wait_ms, "fetchWaitMs", "Fetch wait", false},
    {Metric::remote_bytes, "remoteBytesRead", "Remote shuffle read", false},
    {Metric::shuffle_write_ns, "shuffleWriteNs", "Shuffle write time", false},
    {Metric::scheduler_delay_ms, "schedulerDelayMs", "Scheduler delay", false},
    {Metric::deserialize_ms, "deserializeMs", "Deserialization", false},
    {Metric::result_serialization_ms, "resultSerializationMs", "Result serialization", false},
    {Metric::getting_result_ms, "gettingResultMs", "Getting result", false},
    {Metric::result_bytes, "resultBytes", "Result size", false},
});

}  // namespace skewscope
