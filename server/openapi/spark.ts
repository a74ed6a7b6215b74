// The resources of Spark's History Server.
import { each, flag, json, listOf, mapOf, named, object, oneOf, real, text, told, whole } from "./schema";
import type { Fields, Operation, Schema } from "./schema";

const time = told(text, "Such as 2026-02-10T16:42:40.123GMT");
const notKept = told(listOf({}), "Always empty");
const peaks = mapOf(whole);
const stageStatus = oneOf("PENDING", "ACTIVE", "COMPLETE", "FAILED", "SKIPPED");

const ownMetrics = `executorDeserializeTime executorDeserializeCpuTime executorRunTime executorCpuTime
  peakExecutionMemory resultSize jvmGcTime resultSerializationTime memoryBytesSpilled diskBytesSpilled`;
const fetchMetrics = `remoteBlocksFetched localBlocksFetched fetchWaitTime remoteBytesRead remoteBytesReadToDisk
  remoteReqsDuration`;
const pushMetrics = `corruptMergedBlockChunks mergedFetchFallbackCount remoteMergedBlocksFetched
  localMergedBlocksFetched remoteMergedChunksFetched localMergedChunksFetched remoteMergedBytesRead
  localMergedBytesRead remoteMergedReqsDuration`;
const executorShare = `taskTime failedTasks succeededTasks killedTasks inputBytes inputRecords outputBytes
  outputRecords shuffleRead shuffleReadRecords shuffleWrite shuffleWriteRecords memoryBytesSpilled diskBytesSpilled`;

const fileMetrics = (value: Schema): Fields => ({
  inputMetrics: object(each(value, "bytesRead recordsRead")),
  outputMetrics: object(each(value, "bytesWritten recordsWritten")),
});

const byQuantile = listOf(real);
export const taskSummary = named("TaskMetricDistributions", {
  ...each(byQuantile, `quantiles duration gettingResultTime schedulerDelay ${ownMetrics}`),
  ...fileMetrics(byQuantile),
  shuffleReadMetrics: object({
    ...each(byQuantile, `readBytes readRecords totalBlocksFetched ${fetchMetrics}`),
    shufflePushReadMetricsDist: object(each(byQuantile, pushMetrics)),
  }),
  shuffleWriteMetrics: object(each(byQuantile, "writeBytes writeTime writeRecords")),
});

const task = named("TaskData", {
  ...each(whole, "taskId index attempt partitionId duration schedulerDelay gettingResultTime"),
  ...each(text, "executorId host taskLocality errorMessage?"),
  ...each(time, "launchTime resultFetchStart?"),
  status: oneOf("SUCCESS", "FAILED", "KILLED", "RUNNING"),
  speculative: flag,
  accumulatorUpdates: notKept,
  executorLogs: mapOf(text),
  "taskMetrics?": named("TaskMetrics", {
    ...each(whole, ownMetrics),
    ...fileMetrics(whole),
    shuffleReadMetrics: object({
      ...each(whole, `localBytesRead recordsRead ${fetchMetrics}`),
      shufflePushReadMetrics: object(each(whole, pushMetrics)),
    }),
    shuffleWriteMetrics: object(each(whole, "bytesWritten writeTime recordsWritten")),
  }),
});

export const stageTotals: Fields = {
  status: stageStatus,
  name: text,
  ...each(
    whole,
    `stageId attemptId numTasks numActiveTasks numCompleteTasks numFailedTasks numKilledTasks ${ownMetrics}
    inputBytes inputRecords outputBytes outputRecords shuffleReadBytes shuffleReadRecords shuffleWriteBytes
    shuffleWriteTime shuffleWriteRecords shuffleRemoteBlocksFetched shuffleLocalBlocksFetched shuffleFetchWaitTime
    shuffleRemoteBytesRead shuffleRemoteBytesReadToDisk shuffleLocalBytesRead shuffleRemoteReqsDuration
    shuffleCorruptMergedBlockChunks shuffleMergedFetchFallbackCount shuffleMergedRemoteBlocksFetched
    shuffleMergedLocalBlocksFetched shuffleMergedRemoteChunksFetched shuffleMergedLocalChunksFetched
    shuffleMergedRemoteBytesRead shuffleMergedLocalBytesRead shuffleMergedRemoteReqsDuration`,
  ),
};

const taskCounts = "numTasks numActiveTasks numCompletedTasks numFailedTasks numKilledTasks";

const stage = named("StageData", {
  ...stageTotals,
  ...each(whole, "numCompletedIndices resourceProfileId shuffleMergersCount"),
  ...each(time, "submissionTime? firstTaskLaunchedTime? completionTime?"),
  ...each(text, "details schedulingPool description? failureReason?"),
  rddIds: listOf(whole),
  accumulatorUpdates: notKept,
  killedTasksSummary: mapOf(whole),
  isShufflePushEnabled: flag,
  "peakExecutorMetrics?": peaks,
  "tasks?": mapOf(task),
  "executorSummary?": mapOf(
    object({ ...each(whole, executorShare), ...each(flag, "isBlacklistedForStage isExcludedForStage") }),
  ),
  "speculationSummary?": object(each(whole, taskCounts)),
  "taskMetricsDistributions?": taskSummary,
  "executorMetricsDistributions?": object(each(byQuantile, `quantiles ${executorShare}`)),
});

const job = named("JobData", {
  ...each(
    whole,
    `jobId ${taskCounts} numSkippedTasks numCompletedIndices numActiveStages numCompletedStages numSkippedStages
    numFailedStages`,
  ),
  ...each(text, "name description? jobGroup?"),
  ...each(time, "submissionTime? completionTime?"),
  status: oneOf("RUNNING", "SUCCEEDED", "FAILED"),
  stageIds: listOf(whole),
  jobTags: listOf(text),
  killedTasksSummary: mapOf(whole),
});

const executor = named("ExecutorSummary", {
  ...each(text, "id hostPort removeReason?"),
  ...each(flag, "isActive isBlacklisted isExcluded"),
  ...each(
    whole,
    `rddBlocks memoryUsed diskUsed totalCores maxTasks activeTasks failedTasks completedTasks totalTasks totalDuration
    totalGCTime totalInputBytes totalShuffleRead totalShuffleWrite maxMemory resourceProfileId`,
  ),
  ...each(time, "addTime removeTime?"),
  ...each(notKept, "blacklistedInStages excludedInStages"),
  ...each(mapOf(text), "executorLogs attributes resources"),
  "peakMemoryMetrics?": peaks,
});

const environment = named("ApplicationEnvironmentInfo", {
  runtime: object(each(text, "javaVersion? javaHome? scalaVersion?")),
  ...each(
    listOf(told(listOf(text), "A name and its value")),
    "sparkProperties hadoopProperties systemProperties metricsProperties classpathEntries",
  ),
  resourceProfiles: notKept,
});

const execution = named("ExecutionData", {
  ...each(whole, "id duration"),
  ...each(text, "description planDescription"),
  ...each(listOf(whole), "runningJobIds successJobIds failedJobIds"),
  status: oneOf("RUNNING", "COMPLETED", "FAILED"),
  submissionTime: time,
  nodes: listOf(
    object({
      ...each(whole, "nodeId wholeStageCodegenId?"),
      nodeName: text,
      metrics: listOf(object(each(text, "name value"))),
    }),
  ),
  edges: listOf(object(each(whole, "fromId toId"))),
});

const attempt = named("ApplicationAttemptInfo", {
  ...each(text, "attemptId? sparkUser appSparkVersion"),
  ...each(time, "startTime endTime lastUpdated"),
  ...each(whole, "duration startTimeEpoch endTimeEpoch lastUpdatedEpoch"),
  completed: flag,
});
const application = named("ApplicationInfo", { ...each(text, "id name"), attempts: listOf(attempt) });

const quantiles = told(text, "Numbers from 0 to 1, with commas between them");
const taskStatuses = listOf(oneOf("RUNNING", "SUCCESS", "FAILED", "KILLED", "UNKNOWN"));
const stageQuery = { details: flag, withSummaries: flag, quantiles, taskStatus: taskStatuses };
const window = { offset: { ...whole, default: 0 }, length: { ...whole, default: 20 } };
const sqlQuery = each({ ...flag, default: true }, "details planDescription");

const get = (path: string, id: string, summary: string, reply: Schema, query: Fields = {}): Operation => ({
  path,
  id,
  summary,
  query,
  reply: json(reply),
});

const leftOut = (path: string, id: string): Operation => ({ path, id, summary: "Left out", status: 501 });

export const sparkOperations: Operation[] = [
  get("/version", "getVersion", "The versions of Skewscope and of the API", object(each(text, "spark skewscope"))),
  get("/applications", "listApplications", "Applications, the latest to end first", listOf(application), {
    status: listOf(oneOf("running", "completed")),
    ...each(told(text, "A date, or a time with its zone"), "minDate maxDate minEndDate maxEndDate"),
    limit: whole,
  }),
  get("/applications/{id}", "getApplication", "An application and its attempts", application),
  get("/applications/{id}/{attempt}", "getAttempt", "One attempt of an application", attempt),
  get("~/jobs", "listJobs", "Jobs", listOf(job), {
    status: listOf(oneOf("RUNNING", "SUCCEEDED", "FAILED", "UNKNOWN")),
  }),
  get("~/jobs/{job}", "getJob", "A job", job),
  get("~/stages", "listStages", "Stage attempts", listOf(stage), { status: listOf(stageStatus), ...stageQuery }),
  get("~/stages/{stage}", "listStageAttempts", "A stage's attempts", listOf(stage), stageQuery),
  get("~/stages/{stage}/{stageAttempt}", "getStageAttempt", "A stage attempt", stage, stageQuery),
  get("~/stages/{stage}/{stageAttempt}/taskSummary", "getTaskSummary", "Percentiles of its tasks", taskSummary, {
    quantiles,
  }),
  get("~/stages/{stage}/{stageAttempt}/taskList", "listTasks", "A page of its tasks", listOf(task), {
    ...window,
    sortBy: oneOf("ID", "runtime", "-runtime"),
    status: taskStatuses,
  }),
  get("~/executors", "listActiveExecutors", "Executors that were alive at the end", listOf(executor)),
  get("~/allexecutors", "listExecutors", "All executors", listOf(executor)),
  get("~/environment", "getEnvironment", "Settings, with secrets redacted", environment),
  get("~/sql", "listExecutions", "SQL executions", listOf(execution), { ...sqlQuery, ...window }),
  get("~/sql/{execution}", "getExecution", "A SQL execution", execution, sqlQuery),
  leftOut("~/storage/{rest}", "getStorage"),
  leftOut("~/threads", "getThreads"),
  leftOut("~/executors/{executor}/threads", "getExecutorThreads"),
  leftOut("~/logs", "getLogs"),
  leftOut("~/stages/{stage}/{stageAttempt}/taskTable", "getTaskTable"),
  leftOut("~/allmiscellaneousprocess", "listProcesses"),
  leftOut("~/streaming/{rest}", "getStreaming"),
];
