// The REST API's pipelines, comparisons, censuses and alerts: see docs/api.md.
import type { Finding, Outcome, RunKey, RunState, Severity, StageKey, TimeKind, TimeShare } from "../data/views";

export interface RunMention extends RunKey {
  name: string;
  outcome: Outcome;
  startTimeEpoch: number;
  durationMs: number;
}

// What stages that do the same thing add up to in one run.
export interface StepMeasures extends StageKey {
  durationMs: number;
  largestTaskMs: number;
  largestShare: number;
  rowSkew: number;
  diskBytesSpilled: number;
}

export interface Change {
  kind: string;
  text: string;
}

export interface TrendRun extends RunMention {
  state: RunState;
  usualDurationMs: number | null;
  regression: boolean;
  skewAboveUsual: boolean;
  timeAccount: TimeShare[];
  changes: Change[];
}

export interface TrendStep {
  key: string;
  label: string;
  onset: RunMention | null;
  // One for each run; null where the run had no such step.
  points: ((StepMeasures & { aboveUsual: boolean }) | null)[];
}

export interface Trend {
  headline: string;
  severity: Severity | null;
  timeChange: string | null;
  runs: TrendRun[];
  steps: TrendStep[];
}

type FindingMention = Pick<Finding, "rule" | "severity" | "title">;

export interface TimeChange {
  label: string;
  beforeMs: number;
  afterMs: number;
}

export interface Comparison {
  before: RunMention;
  after: RunMention;
  verdict: string;
  regression: boolean;
  savedMs: number;
  changes: Change[];
  unchanged: string[];
  timeChange: string | null;
  timeAccount: (TimeChange & { kind: TimeKind; parts: TimeChange[] })[];
  measures: { label: string; unit: "count" | "bytes" | "ms" | "ns"; before: number | null; after: number | null }[];
  steps: { label: string; addedMs: number; before: StepMeasures | null; after: StepMeasures | null }[];
  settings: { key: string; before: string | null; after: string | null }[];
  fixedFindings: (FindingMention & { fix: string | null; predictedSavingMs: number | null })[];
  newFindings: FindingMention[];
  remainingFindings: FindingMention[];
}

export interface CountedKey {
  key: (string | number | bigint | boolean | null)[];
  rows: number;
  share: number;
}

export interface Census {
  table: string;
  columns: string[];
  totalRows: number;
  takenEpoch: number;
  saltCount: number;
  hotKeys: CountedKey[];
  top: CountedKey[];
}

export interface HotKeys {
  pipeline: string;
  items: (CountedKey & StageKey & { table: string })[];
}

export interface Incident {
  id: number;
  status: "firing" | "resolved";
  pipeline: string;
  topic: string;
  severity: Severity;
  live: boolean;
  applicationId: string | null;
  attemptId: string | null;
  headline: string;
  summary: string;
  context: string;
  advice: string;
  firstSeenEpoch: number;
  lastSeenEpoch: number;
  resolvedEpoch: number | null;
  acknowledged: boolean;
  mutedUntilEpoch: number | null;
}

export interface Delivery {
  incidentId: number | null;
  destination: string;
  subject: string;
  status: string;
  attempts: number;
  error: string | null;
  createdEpoch: number;
  nextAttemptEpoch: number | null;
}

export interface Destination {
  name: string;
  type: string;
  pipelines: string[];
  minSeverity: Severity;
  pending: number;
  sent: number;
  failed: number;
  error: string | null;
}
