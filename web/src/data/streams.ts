// A streaming query, as the overview and the report give it.
export interface BatchStep {
  firstBatch: number;
  lastBatch: number;
  startTimeEpoch: number;
  durationMs: number;
  inputRows: number | null;
  lag: number | null;
  stateRows: number | null;
  stateBytes: number | null;
}

export interface Stream {
  runId: string;
  name: string;
  status: "running" | "stopped" | "failed";
  error: string | null;
  sources: string[];
  numBatches: number;
  triggerMs: number | null;
  watermarkEpoch: number | null;
  lagUnit: "offsets" | "ms" | "bytes" | "files" | null;
  steps: BatchStep[];
}
