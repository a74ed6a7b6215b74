// A run's report, and the words that all resources share.
import { each, epoch, flag, listOf, mapOf, named, object, oneOf, orNull, real, text, told, whole } from "./schema";
import { stageTotals, taskSummary } from "./spark";

export const severity = oneOf("info", "warning", "critical");
export const outcome = oneOf("succeeded", "failed", "incomplete");
export const cause = oneOf(
  ...["hot-key", "few-keys", "single-partition", "uneven-input", "row-explosion"],
  ...["slow-executor", "gc", "warm-up", "slow-task"],
);
export const runName = { id: text, attemptId: orNull(text), name: text };

const fix = named("Fix", {
  ...each(text, "kind title explanation"),
  savingMs: told(orNull(whole), "An estimate of how much sooner the query would finish"),
  settings: mapOf(text),
  snippets: listOf(object({ language: oneOf("pyspark", "sql", "scala", "conf"), code: text })),
});

export const finding = named("Finding", {
  ...each(text, "rule title explanation"),
  severity,
  confidence: oneOf("low", "medium", "high"),
  evidence: listOf(text),
  lostMs: told(whole, "An estimate of the wall-clock time that it cost"),
  ...each(orNull(whole), "stageId attemptId queryId planNode"),
  callSite: orNull(text),
  fixes: told(listOf(fix), "In the order to try them"),
  "cause?": told(cause, "Only on the finding that explains a held-up stage, like the other optional fields"),
  "dataSkew?": flag,
  ...each(orNull(text), "operator? joinType? skewedSide? hotKey? aqe? aqeExplanation?"),
  ...each(listOf(text), "keys? tables?"),
  "hotKeyCoincidence?": orNull(real),
  "aqeSizes?": object({ ...each(whole, "partitionBytes medianBytes thresholdBytes"), factor: real }),
  "taskIds?": listOf(whole),
  "census?": fix,
});

const stage = named("ReportedStage", {
  ...stageTotals,
  ...each(text, "label failureReason?"),
  queryId: orNull(whole),
  jobIds: listOf(whole),
  ...each(orNull(epoch), "submissionTimeEpoch completionTimeEpoch tailStartEpoch"),
  coverage: told(real, "The share of its finished tasks that the log shows"),
  durationRatio: told(orNull(real), "The longest task over the median"),
  durationBand: orNull(oneOf("ordinary", "uneven", "worth-fixing", "extreme")),
  cause: orNull(cause),
  ...each(flag, "skewed skewJoin"),
  ...each(whole, "skewedPartitions skewedPartitionSplits"),
  taskSummary: orNull(taskSummary),
});

export const report = named("Report", {
  ...runName,
  ...each(text, "user sparkVersion verdict"),
  ...each(epoch, "startTimeEpoch endTimeEpoch"),
  ...each(whole, "durationMs recoverableMs"),
  completed: flag,
  outcome,
  findings: told(listOf(finding), "The most valuable first"),
  checked: told(listOf(text), "The rules that ran"),
  whatIf: listOf(object(each(whole, "slots executors durationMs"))),
  notReported: told(listOf(text), "Metrics that the log lacks. Spark's own fields show 0 for them"),
  warnings: listOf(object({ ...each(text, "kind message"), count: whole })),
  skewSettings: listOf(object({ ...each(text, "key value"), isDefault: flag })),
  settings: mapOf(text),
  stages: listOf(stage),
});
