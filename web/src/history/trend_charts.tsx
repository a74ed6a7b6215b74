// A pipeline's runs side by side: their durations, where those went, and one measure of one step. A bar opens its run or stage.
import { Bar, barWidth } from "../charts/bars";
import { along, down, Legend, percent, Plot, Steps, withHeadroom, type Scale } from "../charts/plot";
import { inBarOrder, kindLabels, kindLegend, totalOf } from "../charts/time_bar";
import { tooltip } from "../charts/tooltip";
import { plain } from "../components/text";
import type { NumberType, Point, TrendRun, TrendStep } from "../data/api";
import { clock, date, day, quantity, time } from "../format";
import { runLink, stageLink } from "../route";

export interface StepMeasure {
  key: keyof Point;
  title: string;
  type: NumberType;
}

// A few runs keep bars of a sensible width.
const minColumns = 6;
const maxLabels = 4;
const barMiddle = 0.4;
// Sparklines share a scale up to this, so that a steady small share looks small.
const sparklineShare = 0.5;

function runAxis(runs: TrendRun[]) {
  const x: Scale = { type: "count", max: Math.max(runs.length, minColumns) };
  const isOneDay = new Set(runs.map((run) => day(run.startTimeEpoch))).size === 1;
  const every = Math.ceil(x.max / maxLabels);
  const xTicks = runs
    .map((run, at) => ({ value: at + barMiddle, label: (isOneDay ? clock : day)(run.startTimeEpoch) }))
    .filter((_, at) => (runs.length - 1 - at) % every === 0);
  return { x, xTicks };
}

function runMark(run: TrendRun) {
  if (run.outcome === "failed") return "failed";
  if (run.outcome === "incomplete") return "killed";
  return run.regression ? "culprit" : "task";
}

export function DurationTrend({ runs }: { runs: TrendRun[] }) {
  const axis = runAxis(runs);
  const at = (position: number) => percent(along(axis.x, position));
  const longest = Math.max(...runs.flatMap((run) => [run.durationMs, run.usualDurationMs ?? 0]));
  const y = withHeadroom({ type: "milliseconds", max: longest }, 0.16);
  const has = (mark: string) => runs.some((run) => runMark(run) === mark);
  return (
    <figure class="trend">
      <Plot {...axis} y={y} summary={`Durations of ${runs.length} runs. The longest took ${time(longest)}.`}>
        {runs.map((run, position) => (
          <g key={runLink(run)}>
            <Bar
              left={at(position)}
              width={1 / axis.x.max}
              height={along(y, run.durationMs)}
              mark={runMark(run)}
              href={runLink(run)}
              lines={() => [
                run.name,
                `${date(run.startTimeEpoch)}: ${time(run.durationMs)}`,
                ...run.changes.slice(0, 4).map((change) => plain(change.text)),
              ]}
            />
            {run.usualDurationMs !== null && (
              <line
                class="median"
                x1={at(position)}
                x2={at(position + 1)}
                y1={down(y, run.usualDurationMs)}
                y2={down(y, run.usualDurationMs)}
              />
            )}
            {run.changes.length > 0 && <circle class="mark-series-4" cx={at(position + barMiddle)} cy={4} r={4.5} />}
          </g>
        ))}
      </Plot>
      <Legend
        entries={{
          culprit: has("culprit") && "Slower than usual",
          failed: has("failed") && "Failed",
          killed: has("killed") && "Incomplete",
          median: runs.some((run) => run.usualDurationMs !== null) && "Usual",
          "series-4": runs.some((run) => run.changes.length > 0) && "Data, plan, settings or cluster changed",
        }}
      />
    </figure>
  );
}

export function TimeTrend({ runs }: { runs: TrendRun[] }) {
  const axis = runAxis(runs);
  const y = withHeadroom({ type: "milliseconds", max: Math.max(...runs.map((run) => run.durationMs)) });
  const partsOf = (run: TrendRun | undefined) =>
    inBarOrder(run?.timeAccount ?? []).map(({ kind, ms }) => `${kindLabels[kind]}: ${time(ms)}`);
  return (
    <figure class="trend">
      <Plot
        {...axis}
        y={y}
        summary={`Time by kind in ${runs.length} runs. In the latest: ${partsOf(runs.at(-1)).join(", ")}.`}
      >
        {runs.map((run, position) => (
          <g
            key={runLink(run)}
            class="leads"
            onClick={() => (location.hash = runLink(run))}
            {...tooltip(() => [run.name, ...partsOf(run)])}
          >
            {inBarOrder(run.timeAccount).map(({ kind, ms }, at, parts) => (
              <rect
                key={kind}
                class={`mark-${kind}`}
                x={percent(along(axis.x, position))}
                y={down(y, totalOf(parts.slice(0, at + 1)))}
                width={percent(barWidth / axis.x.max)}
                height={percent(along(y, ms))}
              />
            ))}
          </g>
        ))}
      </Plot>
      <Legend entries={kindLegend(runs.map((run) => run.timeAccount))} />
    </figure>
  );
}

export function StepTrend({ runs, step, measure }: { runs: TrendRun[]; step: TrendStep; measure: StepMeasure }) {
  const axis = runAxis(runs);
  const values = step.points.map((point) => point?.[measure.key] ?? 0);
  const y = withHeadroom({ ...measure, max: Math.max(...values) }, 0.16);
  const onset = runs.findIndex((run) => step.onset && runLink(run) === runLink(step.onset));
  const text = (position: number) => quantity(values[position] ?? 0, measure.type);
  return (
    <figure class="trend">
      <Plot {...axis} y={y} summary={`${measure.title} by run: from ${text(0)} to ${text(runs.length - 1)}.`}>
        {runs.map((run, position) => {
          const point = step.points[position];
          return (
            point && (
              <Bar
                key={runLink(run)}
                left={percent(along(axis.x, position))}
                width={1 / axis.x.max}
                height={along(y, point[measure.key])}
                mark={point.aboveUsual ? "culprit" : "task"}
                href={stageLink(run, point)}
                lines={() => [run.name, date(run.startTimeEpoch), `${measure.title}: ${text(position)}`]}
              />
            )
          );
        })}
        {onset >= 0 && (
          <text
            class="callout"
            x={percent(along(axis.x, onset + barMiddle))}
            y={down(y, values[onset] ?? 0)}
            dy={-6}
            text-anchor="middle"
          >
            Onset
          </text>
        )}
      </Plot>
      <Legend entries={{ culprit: step.points.some((point) => point?.aboveUsual) && "More skewed than usual" }} />
    </figure>
  );
}

export function Sparkline({ step }: { step: TrendStep }) {
  const shares = step.points.map((point) => point?.largestShare ?? 0);
  return (
    <svg class="sparkline" aria-hidden="true">
      <Steps values={shares} max={Math.max(sparklineShare, ...shares)} mark={step.onset ? "culprit" : "task"} />
    </svg>
  );
}
