// A stage's data by partition, and its tasks by duration.
import type { StageView } from "../data/api";
import { count, counted, quantity, time } from "../format";
import { across, along, down, Legend, percent, Plot, withHeadroom, type Scale } from "./plot";
import { tooltip } from "./tooltip";

// The share of its step that a bar fills, and the least height at which one can be seen.
export const barWidth = 0.8;
const minBarHeight = 0.008;

interface BarProps {
  left: string;
  width: number;
  height: number;
  mark: string;
  lines: () => (string | false)[];
  // A short cut for the pointer. The same link is in a table.
  href?: string;
}

export function Bar({ left, width, height, mark, lines, href }: BarProps) {
  const drawn = Math.max(height, minBarHeight);
  return (
    <g class={href && "leads"} onClick={() => href && (location.hash = href)} {...tooltip(lines)}>
      <rect class="target" x={left} width={percent(width)} height="100%" />
      <rect
        class={`mark-${mark}`}
        x={left}
        y={percent(1 - drawn)}
        width={percent(width * barWidth)}
        height={percent(drawn)}
      />
    </g>
  );
}

export function PartitionBars({ partitions }: Pick<StageView, "partitions">) {
  const { last, perBar, bars } = partitions;
  const { title, type, max, median } = partitions.y;
  // A lone partition would otherwise be a block that fills the chart.
  const x: Scale = { title: "Partition", type: "count", max: Math.max(last + 1, 8) };
  const y = withHeadroom(partitions.y, 0.16);
  const tallest = bars.find((bar) => bar.y === max);
  const onLeft = along(x, tallest?.partition ?? 0) < 0.5;
  const largest = `Partition ${tallest?.partition ?? ""}: ${quantity(max, type)}`;
  return (
    <figure>
      <Plot x={x} y={y} summary={`${title} by partition. Median ${quantity(median, type)}. ${largest}.`}>
        {bars.map((bar) => (
          <Bar
            key={bar.partition}
            left={across(x, bar.partition - (bar.partition % perBar))}
            width={along(x, perBar)}
            height={along(y, bar.y)}
            mark={bar.culprit ? "culprit" : "task"}
            lines={() => [
              `Partition ${bar.partition}`,
              `${title}: ${quantity(bar.y, type)}`,
              perBar > 1 && `The largest of ${count(perBar)} neighbours`,
            ]}
          />
        ))}
        <line class="median" x2="100%" y1={down(y, median)} y2={down(y, median)} />
        {tallest?.culprit && (
          <text
            class="callout"
            x={across(x, tallest.partition + (onLeft ? 0 : perBar))}
            y={down(y, max)}
            dy={-6}
            text-anchor={onLeft ? "start" : "end"}
          >
            {largest}
          </text>
        )}
      </Plot>
      <Legend
        entries={{
          culprit: bars.some((bar) => bar.culprit) && "Named by the finding",
          median: `Median ${quantity(median, type)}`,
          none: perBar > 1 && `Each bar is the largest of ${count(perBar)} partitions`,
        }}
      />
    </figure>
  );
}

// On a scale of logarithms, one straggler can be seen beside a million ordinary tasks.
export function Histogram({ histogram: { binMs, counts } }: Pick<StageView, "histogram">) {
  const heightOf = (tasks: number) => Math.log10(tasks) + 0.3;
  const most = Math.max(...counts, 1);
  const x: Scale = { title: "Duration", type: "milliseconds", max: binMs * counts.length };
  const y = withHeadroom({ title: "Tasks (log scale)", type: "count", max: heightOf(most) });
  const yTicks = Array.from(String(most), (_, power) => ({ value: heightOf(10 ** power), label: count(10 ** power) }));
  const span = (bin: number) => `${time(bin * binMs)} to ${time((bin + 1) * binMs)}`;
  return (
    <figure>
      <Plot
        x={x}
        y={y}
        yTicks={yTicks}
        summary={`Histogram of durations. Most tasks took ${span(counts.indexOf(most))}.`}
      >
        {counts.map(
          (tasks, bin) =>
            tasks > 0 && (
              <Bar
                key={bin}
                left={across(x, bin * binMs)}
                width={1 / counts.length}
                height={along(y, heightOf(tasks))}
                mark="task"
                lines={() => [counted(tasks, "task"), span(bin)]}
              />
            ),
        )}
      </Plot>
    </figure>
  );
}

// A few labelled amounts, each with a bar of its length.
export function Meters({ rows }: { rows: { label: string; text: string; share: number; mark?: string }[] }) {
  return (
    <dl class="meters">
      {rows.map(({ label, text, share, mark = "task" }) => (
        <div key={label}>
          <dt class="clipped">{label}</dt>
          <dd>
            <span class="meter">
              {share > 0 && <i class={`mark-${mark}`} style={{ width: percent(Math.min(share, 1)) }} />}
            </span>
            <span>{text}</span>
          </dd>
        </div>
      ))}
    </dl>
  );
}
