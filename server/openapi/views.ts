// The data behind the pages of one run, as analyzer/report/views writes it.
import { band, cause, finding, runAtAGlance, runSettings, severity, timeAccount } from "./report";
import { standing } from "./runs";
import { each, epoch, flag, json, listOf, mapOf, named, object, oneOf, orNull, pageOf, paging } from "./schema";
import { real, text, told, whole, type Operation } from "./schema";

const numberTypes = ["count", "bytes", "milliseconds", "nanoseconds", "epoch", "share", "ratio"];
const numberType = oneOf(...numberTypes);
const taskStatus = told(
  oneOf("SUCCESS", "FAILED", "KILLED", "RUNNING", "UNFINISHED"),
  "UNFINISHED: the log has no end for it, and the run is not known to be going on",
);
const stageKey = each(whole, "stageId attemptId");
const findings = { findings: told(listOf(finding), "The first 100"), numFindings: whole };

const summarised = {
  ...stageKey,
  ...each(text, "label status"),
  numTasks: whole,
  ...each(orNull(epoch), "startTimeEpoch tailStartEpoch"),
  durationMs: orNull(whole),
  cause: orNull(cause),
  ...each(flag, "skewed skewJoin"),
};
const stageSummary = named("StageSummary", summarised);

const timeline = named("Timeline", {
  startTimeEpoch: epoch,
  ...each(whole, "durationMs numStages"),
  stages: listOf(stageSummary),
  ...each(told(listOf(real), "Cores, in equal steps of time"), "slots busy wasted"),
  busyShare: orNull(real),
});

const overview = named("Overview", {
  ...runAtAGlance,
  ...standing,
  ...findings,
  numEvents: told(whole, "It rises as the log grows"),
  settingsBlock: told(text, "The recommended settings, as lines for spark-defaults.conf"),
  checked: listOf(object({ ...each(text, "id summary"), numFindings: whole })),
  counts: object(each(whole, "jobs stages executors queries tasks failedTasks")),
  totals: object(each(orNull(real), "inputBytes shuffleWriteBytes outputBytes diskBytesSpilled")),
  splitJoins: orNull(object({ ...stageKey, text, numStages: whole })),
  timeline,
});

const settingsView = named("SettingsView", { ...runSettings, environment: mapOf(mapOf(text)) });

const column = named("Column", {
  key: text,
  title: told(text, "Empty for one that is not drawn as a column"),
  type: oneOf(...numberTypes, "id", "text"),
  isMetric: told(flag, "Null in it means not reported. One without a title is only in the CSV"),
});
const order = oneOf("asc", "desc");
const tablePage = named("TablePage", {
  ...pageOf(mapOf({ anyOf: [text, real, listOf(whole), { type: "null" }] })),
  sort: text,
  order,
  statuses: told(mapOf(whole), "How many rows have each, before the filter by status"),
  columns: listOf(column),
});

const distribution = named("Distribution", {
  ...each(text, "key title"),
  type: numberType,
  primary: flag,
  percentiles: told(orNull(listOf(whole)), "Min, 25th, median, 75th, 95th, 99th and max; null when not reported"),
  "total?": whole,
  "ratio?": orNull(real),
});

const axis = named("Axis", { title: text, type: numberType, ...each(whole, "max median") });
const task = { ...each(whole, "taskId partition"), executorId: text, status: taskStatus, "culprit?": flag };
const scatterPlot = named("ScatterPlot", {
  ...each(axis, "x y"),
  points: listOf(object({ ...task, ...each(whole, "x y count") })),
});
const lane = named("Lane", {
  ...each(text, "executorId host"),
  ...each(whole, "numTasks numFailedTasks medianMs tracks"),
  "load?": listOf(real),
  bars: listOf(object({ ...task, ...each(whole, "track startMs durationMs") })),
});
const taskTry = named("TaskTry", {
  ...each(whole, "stageAttemptId taskId durationMs"),
  status: taskStatus,
  ...each(text, "executorId reason? error?"),
  ...each(flag, "own? first?"),
});

const stageView = named("StageView", {
  ...summarised,
  ...findings,
  ...each(text, "name details failureReason standing"),
  ...each(whole, "numSuccessfulTasks numActiveTasks numFailedTasks numKilledTasks"),
  ...each(whole, "skewedPartitions skewedPartitionSplits"),
  coverage: real,
  durationRatio: orNull(real),
  band,
  timeAccount,
  jobIds: listOf(whole),
  queryId: orNull(whole),
  planNode: told(orNull(whole), "The operator that its label names"),
  attempts: listOf(stageSummary),
  distributions: listOf(distribution),
  plots: listOf(scatterPlot),
  partitions: object({
    y: axis,
    ...each(whole, "last perBar"),
    bars: listOf(object({ ...each(whole, "partition y"), "culprit?": flag })),
  }),
  histogram: object({ binMs: real, counts: listOf(whole) }),
  executors: object({ ...each(whole, "total durationMs"), lanes: listOf(lane) }),
  retries: object({
    total: whole,
    partitions: listOf(object({ partition: whole, tries: listOf(taskTry) })),
    errors: listOf(object({ ...each(text, "reason message"), count: whole })),
  }),
});

const planNode = named("PlanNode", {
  ...each(whole, "id parent mainParent"),
  ...each(flag, "minor split?"),
  family: oneOf("join", "exchange", "group", "storage", "other"),
  ...each(text, "name caption text aqe?"),
  rows: orNull(whole),
  stages: listOf(object(stageKey)),
  "severity?": severity,
  metrics: listOf(object({ name: text, type: numberType, ...each(whole, "total median? max?") })),
});

const queryView = named("QueryView", {
  ...findings,
  ...each(whole, "queryId durationMs numJobs"),
  ...each(text, "description title details error planText status"),
  longestStageId: orNull(whole),
  startTimeEpoch: epoch,
  settings: mapOf(text),
  nodes: listOf(planNode),
});

const view = (path: string, name: string, summary: string, reply: Operation["reply"], query = {}): Operation => ({
  path: `~/views/${path}`,
  id: `view${name}`,
  summary,
  reply,
  query,
});

const selection = { ...each(text, "q status sort"), order };
const table = (path: string, name: string) => [
  view(path, name, `${name}, a page at a time`, json(tablePage), { ...selection, ...paging(25) }),
  view(`${path}.csv`, `${name}AsCsv`, `${name}, all that match`, { "text/csv": text }, selection),
];
const stagePath = "stages/{stage}/{stageAttempt}";

export const viewOperations: Operation[] = [
  view("overview", "Overview", "A run's first page", json(overview)),
  view("timeline", "Timeline", "Stages and cores in a period", json(timeline), each(epoch, "from to")),
  view("settings", "Settings", "Settings and environment", json(settingsView)),
  view(stagePath, "Stage", "A stage attempt's charts and percentiles", json(stageView)),
  view("queries/{execution}", "Query", "A query's final plan", json(queryView)),
  view("report.html", "File", "The run's pages as one file", { "text/html": text }),
  ...table("jobs", "Jobs"),
  ...table("stages", "Stages"),
  ...table("executors", "Executors"),
  ...table("queries", "Queries"),
  ...table(`${stagePath}/tasks`, "Tasks"),
];
