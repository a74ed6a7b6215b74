#include "analyzer/model/metrics.h"

#include <algorithm>

namespace skewscope {

constexpr std::array<MetricSpec, metric_count> metric_catalogue = [] {
  using enum Metric;
  using enum MetricGroup;
  using enum Unit;
  return std::array<MetricSpec, metric_count>{{
      {deserialize_ms, task, milliseconds, "Executor Deserialize Time", "executorDeserializeTime",
       "executorDeserializeTime", "executorDeserializeTime"},
      {deserialize_cpu_ns, task, nanoseconds, "Executor Deserialize CPU Time", "executorDeserializeCpuTime",
       "executorDeserializeCpuTime", "executorDeserializeCpuTime"},
      {run_ms, task, milliseconds, "Executor Run Time", "executorRunTime", "executorRunTime", "executorRunTime"},
      {cpu_ns, task, nanoseconds, "Executor CPU Time", "executorCpuTime", "executorCpuTime", "executorCpuTime"},
      {peak_memory_bytes, task, bytes, "Peak Execution Memory", "peakExecutionMemory", "peakExecutionMemory",
       "peakExecutionMemory"},
      {result_bytes, task, bytes, "Result Size", "resultSize", "resultSize", "resultSize"},
      {gc_ms, task, milliseconds, "JVM GC Time", "jvmGcTime", "jvmGcTime", "jvmGcTime"},
      {result_serialization_ms, task, milliseconds, "Result Serialization Time", "resultSerializationTime",
       "resultSerializationTime", "resultSerializationTime"},
      {memory_spill_bytes, task, bytes, "Memory Bytes Spilled", "memoryBytesSpilled", "memoryBytesSpilled",
       "memoryBytesSpilled"},
      {disk_spill_bytes, task, bytes, "Disk Bytes Spilled", "diskBytesSpilled", "diskBytesSpilled", "diskBytesSpilled"},
      {remote_blocks, shuffle_read, count, "Remote Blocks Fetched", "remoteBlocksFetched", "remoteBlocksFetched",
       "shuffleRemoteBlocksFetched"},
      {local_blocks, shuffle_read, count, "Local Blocks Fetched", "localBlocksFetched", "localBlocksFetched",
       "shuffleLocalBlocksFetched"},
      {fetch_wait_ms, shuffle_read, milliseconds, "Fetch Wait Time", "fetchWaitTime", "fetchWaitTime",
       "shuffleFetchWaitTime"},
      {remote_bytes, shuffle_read, bytes, "Remote Bytes Read", "remoteBytesRead", "remoteBytesRead",
       "shuffleRemoteBytesRead"},
      {remote_to_disk_bytes, shuffle_read, bytes, "Remote Bytes Read To Disk", "remoteBytesReadToDisk",
       "remoteBytesReadToDisk", "shuffleRemoteBytesReadToDisk"},
      {local_bytes, shuffle_read, bytes, "Local Bytes Read", "", "localBytesRead", "shuffleLocalBytesRead"},
      {shuffle_read_records, shuffle_read, count, "Total Records Read", "readRecords", "recordsRead",
       "shuffleReadRecords"},
      {remote_requests_ms, shuffle_read, milliseconds, "Remote Requests Duration", "remoteReqsDuration",
       "remoteReqsDuration", "shuffleRemoteReqsDuration"},
      {corrupt_merged_chunks, shuffle_push, count, "Corrupt Merged Block Chunks", "corruptMergedBlockChunks",
       "corruptMergedBlockChunks", "shuffleCorruptMergedBlockChunks"},
      {merged_fallbacks, shuffle_push, count, "Merged Fetch Fallback Count", "mergedFetchFallbackCount",
       "mergedFetchFallbackCount", "shuffleMergedFetchFallbackCount"},
      {merged_remote_blocks, shuffle_push, count, "Merged Remote Blocks Fetched", "remoteMergedBlocksFetched",
       "remoteMergedBlocksFetched", "shuffleMergedRemoteBlocksFetched"},
      {merged_local_blocks, shuffle_push, count, "Merged Local Blocks Fetched", "localMergedBlocksFetched",
       "localMergedBlocksFetched", "shuffleMergedLocalBlocksFetched"},
      {merged_remote_chunks, shuffle_push, count, "Merged Remote Chunks Fetched", "remoteMergedChunksFetched",
       "remoteMergedChunksFetched", "shuffleMergedRemoteChunksFetched"},
      {merged_local_chunks, shuffle_push, count, "Merged Local Chunks Fetched", "localMergedChunksFetched",
       "localMergedChunksFetched", "shuffleMergedLocalChunksFetched"},
      {merged_remote_bytes, shuffle_push, bytes, "Merged Remote Bytes Read", "remoteMergedBytesRead",
       "remoteMergedBytesRead", "shuffleMergedRemoteBytesRead"},
      {merged_local_bytes, shuffle_push, bytes, "Merged Local Bytes Read", "localMergedBytesRead",
       "localMergedBytesRead", "shuffleMergedLocalBytesRead"},
      {merged_requests_ms, shuffle_push, milliseconds, "Merged Remote Requests Duration", "remoteMergedReqsDuration",
       "remoteMergedReqsDuration", "shuffleMergedRemoteReqsDuration"},
      {shuffle_write_bytes, shuffle_write, bytes, "Shuffle Bytes Written", "writeBytes", "bytesWritten",
       "shuffleWriteBytes"},
      {shuffle_write_ns, shuffle_write, nanoseconds, "Shuffle Write Time", "writeTime", "writeTime",
       "shuffleWriteTime"},
      {shuffle_write_records, shuffle_write, count, "Shuffle Records Written", "writeRecords", "recordsWritten",
       "shuffleWriteRecords"},
      {input_bytes, input, bytes, "Bytes Read", "bytesRead", "bytesRead", "inputBytes"},
      {input_records, input, count, "Records Read", "recordsRead", "recordsRead", "inputRecords"},
      {output_bytes, output, bytes, "Bytes Written", "bytesWritten", "bytesWritten", "outputBytes"},
      {output_records, output, count, "Records Written", "recordsWritten", "recordsWritten", "outputRecords"},
      {duration_ms, task, milliseconds, "", "duration", "", ""},
      {getting_result_ms, task, milliseconds, "", "gettingResultTime", "", ""},
      {scheduler_delay_ms, task, milliseconds, "", "schedulerDelay", "", ""},
      {shuffle_read_bytes, shuffle_read, bytes, "", "readBytes", "", "shuffleReadBytes"},
      {shuffle_blocks, shuffle_read, count, "", "totalBlocksFetched", "", ""},
  }};
}();

static_assert(std::ranges::is_sorted(metric_catalogue, {}, &MetricSpec::metric), "spec_of() indexes by Metric");

constexpr std::array<MetricGroupSpec, 5> nested_metric_groups = {{
    {MetricGroup::shuffle_read, MetricGroup::task, "Shuffle Read Metrics", "shuffleReadMetrics", "shuffleReadMetrics"},
    {MetricGroup::shuffle_push, MetricGroup::shuffle_read, "Push Based Shuffle", "shufflePushReadMetricsDist",
     "shufflePushReadMetrics"},
    {MetricGroup::shuffle_write, MetricGroup::task, "Shuffle Write Metrics", "shuffleWriteMetrics",
     "shuffleWriteMetrics"},
    {MetricGroup::input, MetricGroup::task, "Input Metrics", "inputMetrics", "inputMetrics"},
    {MetricGroup::output, MetricGroup::task, "Output Metrics", "outputMetrics", "outputMetrics"},
}};

void ExecutorPeaks::raise_to(const ExecutorPeaks& other) {
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = std::max(values[at], other.values[at]);
}

}  // namespace skewscope
