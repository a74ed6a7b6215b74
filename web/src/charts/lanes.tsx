// When each executor ran the stage's tasks.
import type { Lane, StageView } from "../data/api";
import { counted, time } from "../format";
import { across, along, BottomAxis, Legend, markOf, percent, Steps, taskLegend, type Scale } from "./plot";
import { taskLines, tooltip } from "./tooltip";

const trackPixels = 12;
const minLanePixels = 36;
const chartPixels = 380;
const minBarShare = 0.0015;

function LaneRow({
  lane,
  scale,
  maxLoad,
  maxPixels,
}: {
  lane: Lane;
  scale: Scale;
  maxLoad: number;
  maxPixels: number;
}) {
  const failed = lane.numFailedTasks > 0 ? `, ${lane.numFailedTasks} failed` : "";
  return (
    <div class="track-row">
      <div class="track-label" title={lane.host}>
        <span class="clipped">
          <b>Executor {lane.executorId}</b> {lane.host}
        </span>
        <small>
          {counted(lane.numTasks, "task")}
          {failed}, median {time(lane.medianMs)}
        </small>
      </div>
      <svg
        class="lane"
        height={Math.max(minLanePixels, Math.min(maxPixels, lane.tracks * trackPixels))}
        aria-hidden="true"
      >
        {lane.load && <Steps values={lane.load} max={maxLoad} mark="load" />}
        {lane.bars.map((bar, at) => (
          <rect
            key={at}
            class={`mark-${markOf(bar)}`}
            x={across(scale, bar.startMs)}
            y={percent((bar.track + (lane.load ? 0.3 : 0.1)) / lane.tracks)}
            width={percent(Math.max(minBarShare, along(scale, bar.durationMs)))}
            height={percent((lane.load ? 0.4 : 0.8) / lane.tracks)}
            {...tooltip(() => [...taskLines(bar), time(bar.durationMs)])}
          />
        ))}
      </svg>
    </div>
  );
}

export function Lanes({ executors: { lanes, durationMs } }: Pick<StageView, "executors">) {
  const scale: Scale = { type: "milliseconds", max: durationMs };
  const maxLoad = Math.max(0, ...lanes.flatMap((lane) => lane.load ?? []));
  const legend = taskLegend(lanes.flatMap((lane) => lane.bars));
  return (
    <figure class="tracks">
      {lanes.map((lane) => (
        <LaneRow
          key={lane.executorId}
          lane={lane}
          scale={scale}
          maxLoad={maxLoad}
          maxPixels={chartPixels / lanes.length}
        />
      ))}
      <div class="track-row">
        <span />
        <BottomAxis scale={scale} />
      </div>
      <Legend entries={maxLoad > 0 ? { ...legend, task: "Longest tasks", load: "Tasks running" } : legend} />
    </figure>
  );
}
