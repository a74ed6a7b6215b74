// Tasks by data and time. A hot key is a lone point at the top right; a slow executor's are straight above the rest.
import type { Lane, ScatterPlot } from "../data/api";
import { count, quantity } from "../format";
import { across, down, Legend, markOf, Plot, taskLegend, withHeadroom } from "./plot";
import { taskLines, tooltip } from "./tooltip";

const executorColours = 6;

// Given lanes, it colours tasks by executor: the slowest few each in their own.
export function Scatter({ plot, lanes }: { plot: ScatterPlot; lanes?: Lane[] }) {
  const [x, y] = [withHeadroom(plot.x), withHeadroom(plot.y)];
  const coloured = [...(lanes ?? [])]
    .sort((left, right) => right.medianMs - left.medianMs)
    .slice(0, executorColours)
    .map((lane) => lane.executorId);
  const executorMark = (id: string) => (coloured.includes(id) ? `series-${coloured.indexOf(id)}` : "killed");
  const legend = lanes
    ? Object.fromEntries(coloured.map((id) => [executorMark(id), `Executor ${id}`]))
    : taskLegend(plot.points);
  const range = ({ title, median, max, type }: ScatterPlot["x"]) =>
    `${title}: median ${quantity(median, type)}, largest ${quantity(max, type)}.`;
  const merged = plot.points.some((point) => point.count > 1);
  return (
    <figure>
      <Plot x={x} y={y} summary={`Scatter plot of tasks. ${range(plot.y)} ${range(plot.x)}`}>
        <line class="median" x2="100%" y1={down(y, plot.y.median)} y2={down(y, plot.y.median)} />
        <line class="median" y2="100%" x1={across(x, plot.x.median)} x2={across(x, plot.x.median)} />
        {plot.points.map((point) => (
          <circle
            key={point.taskId}
            class={`mark-${lanes ? executorMark(point.executorId) : markOf(point)}`}
            cx={across(x, point.x)}
            cy={down(y, point.y)}
            r={(point.culprit ? 6 : 3.5) + Math.min(4, Math.log10(point.count) * 1.5)}
            {...tooltip(() => [
              ...taskLines(point),
              `${plot.x.title}: ${quantity(point.x, x.type)}`,
              `${plot.y.title}: ${quantity(point.y, y.type)}`,
              point.count > 1 && `and ${count(point.count - 1)} more like it`,
            ])}
          />
        ))}
      </Plot>
      <Legend entries={{ ...legend, median: "Median", none: merged && `A larger dot is more tasks` }} />
    </figure>
  );
}
