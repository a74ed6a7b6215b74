// A streaming query over its batches: their time against the trigger, their rows, the lag and the state.
import { Panel } from "../components/layout";
import type { BatchStep, NumberType, Stream } from "../data/api";
import { bytes, clock, count, counted, date, quantity, time } from "../format";
import { Bar, barWidth } from "./bars";
import { along, down, Legend, percent, Plot, withHeadroom, type Scale } from "./plot";

interface Measure {
  key: "durationMs" | "inputRows" | "lag" | "stateRows";
  title: string;
  type: NumberType;
  limit?: number | null;
}

// A few batches keep bars of a sensible width.
const minColumns = 8;
const maxLabels = 6;

const lagMeasures = {
  offsets: { title: "Offsets left unread", type: "count" },
  ms: { title: "Time behind the source", type: "milliseconds" },
  bytes: { title: "Data left unread", type: "bytes" },
  files: { title: "Files left unread", type: "count" },
} as const;

const batchesOf = ({ firstBatch, lastBatch }: BatchStep) =>
  firstBatch === lastBatch ? `Batch ${firstBatch}` : `The most in batches ${firstBatch} to ${lastBatch}`;

function BatchBars({ steps, measure: { key, title, type, limit } }: { steps: BatchStep[]; measure: Measure }) {
  const values = steps.map((step) => step[key] ?? 0);
  const x: Scale = { title: "Batch", type: "count", max: Math.max(steps.length, minColumns) };
  const y = withHeadroom({ title, type, max: Math.max(...values, limit ?? 0, 1) });
  const every = Math.ceil(x.max / maxLabels);
  const xTicks = steps
    .map((step, at) => ({ value: at + barWidth / 2, label: count(step.firstBatch) }))
    .filter((_, at) => at % every === 0);
  const text = (at: number) => quantity(values[at] ?? 0, type);
  const isOver = (value: number) => typeof limit === "number" && value > limit;
  return (
    <figure>
      <Plot x={x} y={y} xTicks={xTicks} summary={`${title} by batch: from ${text(0)} to ${text(steps.length - 1)}.`}>
        {steps.map((step, at) => (
          <Bar
            key={step.firstBatch}
            left={percent(along(x, at))}
            width={1 / x.max}
            height={along(y, step[key] ?? 0)}
            mark={isOver(step[key] ?? 0) ? "culprit" : "task"}
            lines={() => [
              batchesOf(step),
              `From ${clock(step.startTimeEpoch)}`,
              `${title}: ${text(at)}`,
              key === "stateRows" && step.stateBytes !== null && bytes(step.stateBytes),
            ]}
          />
        ))}
        {typeof limit === "number" && <line class="median" x2="100%" y1={down(y, limit)} y2={down(y, limit)} />}
      </Plot>
      {typeof limit === "number" && (
        <Legend entries={{ median: `Trigger, about ${time(limit)}`, culprit: values.some(isOver) && "Overran it" }} />
      )}
    </figure>
  );
}

function noteOn({ numBatches, sources, status, error, watermarkEpoch, steps }: Stream) {
  const from = sources.length > 0 ? ` from ${sources.join(", ")}` : "";
  const ending = { running: "Still running.", stopped: "Stopped.", failed: `Failed: ${error ?? ""}` }[status];
  const notes = [`${counted(numBatches, "batch", "batches")}${from}.`];
  if (watermarkEpoch) notes.push(`Its watermark is at ${date(watermarkEpoch)}.`);
  if (watermarkEpoch === null && steps.some((step) => step.stateRows !== null)) notes.push("No watermark.");
  if (numBatches > steps.length) notes.push("Each bar is the greatest of several batches.");
  return [...notes, ending].join(" ");
}

export function StreamPanel({ stream }: { stream: Stream }) {
  const { steps, triggerMs, lagUnit } = stream;
  const measures: Measure[] = [
    { key: "durationMs", title: "Time", type: "milliseconds", limit: triggerMs },
    { key: "inputRows", title: "Rows read", type: "count" },
    { key: "lag", ...lagMeasures[lagUnit ?? "offsets"] },
    { key: "stateRows", title: "Rows of state", type: "count" },
  ];
  return (
    <Panel title={`Stream ${stream.name}`} note={noteOn(stream)}>
      <div class="batch-charts">
        {measures
          .filter(({ key }) => steps.some((step) => step[key] !== null))
          .map((measure) => (
            <BatchBars key={measure.key} steps={steps} measure={measure} />
          ))}
      </div>
    </Panel>
  );
}
