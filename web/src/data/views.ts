// The analyzer's views of a run, as analyzer/report/views writes them.
import type { Stream } from "./streams";

export type Severity = "info" | "warning" | "critical";
export type Outcome = "succeeded" | "failed" | "incomplete";
export type RunState = Outcome | "running" | "abandoned";
export type TaskStatus = "SUCCESS" | "FAILED" | "KILLED" | "RUNNING" | "UNFINISHED";
export type Settings = Record<string, string>;
export type NumberType = "count" | "bytes" | "milliseconds" | "nanoseconds" | "epoch" | "share" | "ratio";

export interface RunKey {
  id: string;
  attemptId: string | null;
}

export interface StageKey {
  stageId: number;
  attemptId: number;
}

export interface RunSummary extends RunKey {
  name: string;
  user: string;
  sparkVersion: string;
  state: RunState;
  startTimeEpoch: number;
  durationMs: number;
  verdict: string;
  rule: string | null;
  ruleSeverity: Severity | null;
  severity: Severity | null;
  recoverableMs: number;
  // Only in the service's lists.
  pipeline?: string;
  recentDurationMs?: number | null;
}

export interface Fix {
  kind: string;
  title: string;
  explanation: string;
  savingMs: number | null;
  snippets: { language: string; code: string }[];
}

export interface AqeSizes {
  partitionBytes: number;
  medianBytes: number;
  thresholdBytes: number;
  factor: number;
}

export interface Finding {
  rule: string;
  severity: Severity;
  confidence: string;
  title: string;
  explanation: string;
  evidence: string[];
  lostMs: number;
  stageId: number | null;
  attemptId: number | null;
  queryId: number | null;
  planNode: number | null;
  callSite: string | null;
  fixes: Fix[];
  // The rest is only on the finding that explains a held-up stage.
  cause?: string;
  operator?: string | null;
  keys?: string[];
  joinType?: string | null;
  skewedSide?: string | null;
  tables?: string[];
  hotKey?: string | null;
  aqeExplanation?: string | null;
  aqeSizes?: AqeSizes | null;
  taskIds?: number[];
  census?: Fix;
}

export interface WithFindings {
  findings: Finding[];
  numFindings: number;
}

export interface StageSummary extends StageKey {
  label: string;
  status: string;
  numTasks: number;
  startTimeEpoch: number | null;
  durationMs: number | null;
  tailStartEpoch: number | null;
  cause: string | null;
  skewJoin: boolean;
}

export interface Timeline {
  startTimeEpoch: number;
  durationMs: number;
  numStages: number;
  stages: StageSummary[];
  slots: number[];
  busy: number[];
  wasted: number[];
  busyShare: number | null;
}

export type TimeKind = "driver" | "executor-wait" | "queued" | "few-tasks" | "tail" | "wasted" | "work";

export interface TimeShare {
  kind: TimeKind;
  ms: number;
}

export interface AccountPart {
  label: string;
  meaning: string;
  ms: number;
}

export interface AccountKind extends TimeShare, AccountPart {
  parts: AccountPart[];
}

export interface Spender {
  label: string;
  queryId: number | null;
  stageId: number | null;
  planNode: number | null;
  withUntimed: boolean;
  ms: number;
  coreHours: number;
  cost: number | null;
}

export interface Overview extends RunSummary, WithFindings {
  completed: boolean;
  numEvents: number;
  settingsBlock: string;
  checked: { id: string; summary: string; numFindings: number }[];
  whatIf: { slots: number; executors: number; durationMs: number; asRun: boolean }[];
  notReported: string[];
  warnings: { kind: string; count: number; message: string }[];
  counts: Record<"jobs" | "stages" | "executors" | "queries" | "tasks" | "failedTasks", number>;
  totals: Record<"inputBytes" | "shuffleWriteBytes" | "outputBytes" | "diskBytesSpilled", number | null>;
  timeAccount: AccountKind[];
  unexplainedMs: number;
  coreHours: number;
  usedCoreHours: number;
  cost: number | null;
  currency: string | null;
  mostTime: Record<"queries" | "stages" | "operators", Spender[]>;
  splitJoins: (StageKey & { text: string; numStages: number }) | null;
  streams: Stream[] | null;
  timeline: Timeline;
}

export interface SettingsView {
  skewSettings: { key: string; value: string; isDefault: boolean }[];
  settings: Settings;
  environment: Record<string, Settings>;
}

export type Cell = string | number | number[] | null;

export interface Column {
  key: string;
  title: string;
  type: NumberType | "id" | "text";
  isMetric: boolean;
}

export interface Paging {
  total: number;
  offset: number;
  limit: number;
}

export interface TablePage extends Paging {
  sort: string;
  order: "asc" | "desc";
  statuses: Record<string, number>;
  columns: Column[];
  items: Record<string, Cell>[];
  // In a self-contained report: how many rows the run has, when the file holds fewer.
  cutFrom?: number;
}

export interface Distribution {
  key: string;
  title: string;
  type: NumberType;
  primary: boolean;
  // Min, 25th, median, 75th, 95th, 99th and max; null when the metric is not reported.
  percentiles: number[] | null;
  total?: number;
  ratio?: number | null;
}

export interface Axis {
  title: string;
  type: NumberType;
  max: number;
  median: number;
}

export interface TaskMark {
  taskId: number;
  partition: number;
  executorId: string;
  status: TaskStatus;
  culprit?: boolean;
}

export interface ScatterPlot {
  x: Axis;
  y: Axis;
  points: (TaskMark & { x: number; y: number; count: number })[];
}

export interface Lane {
  executorId: string;
  host: string;
  numTasks: number;
  numFailedTasks: number;
  medianMs: number;
  load?: number[];
  tracks: number;
  bars: (TaskMark & { track: number; startMs: number; durationMs: number })[];
}

export interface TaskTry {
  stageAttemptId: number;
  taskId: number;
  status: TaskStatus;
  executorId: string;
  durationMs: number;
  reason?: string;
  error?: string;
  own?: boolean;
  first?: boolean;
}

export interface StageView extends StageSummary, WithFindings {
  name: string;
  details: string;
  failureReason: string;
  numSuccessfulTasks: number;
  numActiveTasks: number;
  numFailedTasks: number;
  numKilledTasks: number;
  coverage: number;
  durationRatio: number | null;
  band: string;
  standing: string;
  timeAccount: AccountKind[];
  skewedPartitions: number;
  skewedPartitionSplits: number;
  jobIds: number[];
  queryId: number | null;
  attempts: StageSummary[];
  distributions: Distribution[];
  plots: ScatterPlot[];
  partitions: { y: Axis; last: number; perBar: number; bars: { partition: number; y: number; culprit?: boolean }[] };
  histogram: { binMs: number; counts: number[] };
  executors: { total: number; durationMs: number; lanes: Lane[] };
  retries: {
    total: number;
    partitions: { partition: number; tries: TaskTry[] }[];
    errors: { reason: string; count: number; message: string }[];
  };
}

export interface PlanNode {
  id: number;
  parent: number;
  mainParent: number;
  minor: boolean;
  family: "join" | "exchange" | "group" | "storage" | "other";
  name: string;
  caption: string;
  text: string;
  rows: number | null;
  stages: StageKey[];
  severity?: Severity;
  aqe?: string;
  split?: boolean;
  metrics: { name: string; type: NumberType; total: number; median?: number; max?: number }[];
}

export interface QueryView extends WithFindings {
  queryId: number;
  description: string;
  title: string;
  longestStageId: number | null;
  details: string;
  error: string;
  planText: string;
  status: string;
  startTimeEpoch: number;
  durationMs: number;
  numJobs: number;
  settings: Settings;
  nodes: PlanNode[];
}
