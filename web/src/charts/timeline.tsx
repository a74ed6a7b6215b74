// The run's stages over time, with their straggler tails, above how many of its task slots were in use.
import { useState } from "preact/hooks";
import { causeTone } from "../components/badges";
import { plain } from "../components/text";
import type { StageSummary, Timeline } from "../data/api";
import { useRun } from "../data/source";
import { count, counted, share, stageName, time, words } from "../format";
import { stageLink } from "../route";
import { along, BottomAxis, Legend, percent, Steps, type Scale } from "./plot";
import { tooltip } from "./tooltip";

const clamped = (value: number) => Math.min(1, Math.max(0, value));

function placed(scale: Scale, from: number, to: number) {
  const [left, right] = [clamped(along(scale, from)), clamped(along(scale, to))];
  return { left: percent(left), width: percent(right - left) };
}

const tailMark = ({ cause }: StageSummary) => (cause && causeTone(cause) === "critical" ? "culprit" : "running");
const bodyMark = ({ status }: StageSummary) => (status === "FAILED" ? "failed" : "task");

function StageRow({ stage, scale }: { stage: StageSummary; scale: Scale }) {
  const start = stage.startTimeEpoch ?? 0;
  const durationMs = stage.durationMs ?? 0;
  const end = start + durationMs;
  const tail = stage.tailStartEpoch;
  const lines = () => [
    `Stage ${stageName(stage)}: ${plain(stage.label)}`,
    `${time(durationMs)}, ${counted(stage.numTasks, "task")}, ${words(stage.status).toLowerCase()}`,
    tail !== null && `${time(end - tail)} waiting for stragglers`,
    stage.cause !== null && words(stage.cause),
  ];
  return (
    <a class="track-row" href={stageLink(useRun(), stage)} {...tooltip(lines)}>
      <span class="track-label inline">
        <b>{stageName(stage)}</b>
        <span class="clipped">{plain(stage.label)}</span>
        <small>{time(durationMs)}</small>
      </span>
      <span class="track">
        <i class={`mark-${bodyMark(stage)}`} style={placed(scale, start, end)} />
        {tail !== null && along(scale, tail) < 1 && (
          <i class={`tail mark-${tailMark(stage)}`} style={placed(scale, tail, end)} />
        )}
      </span>
    </a>
  );
}

// Takes the shares of the shown period at which the new one starts and ends.
export type Zoom = (from: number, to: number) => void;

const minDragShare = 0.01;

function CoreUse({ timeline, onZoom }: { timeline: Timeline; onZoom?: Zoom }) {
  const { slots, busy, wasted, busyShare } = timeline;
  const [drag, setDrag] = useState<[number, number] | null>(null);
  const max = Math.max(...(busyShare === null ? busy : slots));
  const shareAt = (event: PointerEvent) => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    return clamped((event.clientX - box.left) / box.width);
  };
  const tip = tooltip((event) => {
    const step = Math.min(busy.length - 1, Math.floor(shareAt(event) * busy.length));
    return [`${(busy[step] ?? 0).toFixed(1)} of ${count(slots[step] ?? 0)} slots busy`, onZoom && "Drag to zoom"];
  });
  const [from, to] = [Math.min(...(drag ?? [0])), Math.max(...(drag ?? [0]))];
  return (
    <div class="track-row core-use">
      <div class="track-label">
        <b>Cores in use</b>
        <small>
          {busyShare === null ? "The log names no cores" : `${share(busyShare)} of up to ${counted(max, "slot")}`}
        </small>
      </div>
      <div
        class={onZoom ? "track zoomable" : "track"}
        onPointerDown={(event) => {
          if (!onZoom) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setDrag([shareAt(event), shareAt(event)]);
        }}
        onPointerMove={(event) => {
          tip.onPointerMove(event);
          if (drag) setDrag([drag[0], shareAt(event)]);
        }}
        onPointerUp={() => {
          if (to - from > minDragShare) onZoom?.(from, to);
        }}
        onLostPointerCapture={() => setDrag(null)}
        onPointerLeave={tip.onPointerLeave}
      >
        <svg aria-hidden="true">
          <Steps values={slots} max={max} mark="idle" />
          <Steps values={busy} max={max} mark="task" />
          <Steps values={wasted} max={max} mark="failed" />
          <rect class="selection" x={percent(from)} width={percent(to - from)} height="100%" />
        </svg>
      </div>
    </div>
  );
}

export function TimelineChart(props: { timeline: Timeline; runStart: number; onZoom?: Zoom }) {
  const { startTimeEpoch, durationMs, stages, wasted } = props.timeline;
  const scale: Scale = { type: "milliseconds", min: startTimeEpoch, max: startTimeEpoch + durationMs };
  const sinceStart = startTimeEpoch - props.runStart;
  const hasTail = (mark: string) => stages.some((stage) => stage.tailStartEpoch !== null && tailMark(stage) === mark);
  return (
    <figure class="tracks">
      {stages.map((stage) => (
        <StageRow key={stageName(stage)} stage={stage} scale={scale} />
      ))}
      <CoreUse {...props} />
      <div class="track-row">
        <span />
        <BottomAxis scale={{ type: "milliseconds", min: sinceStart, max: sinceStart + durationMs }} />
      </div>
      <Legend
        entries={{
          task: "Working",
          culprit: hasTail("culprit") && "Waiting for skewed tasks",
          running: hasTail("running") && "Waiting for stragglers",
          failed: (wasted.some(Boolean) || stages.some((stage) => stage.status === "FAILED")) && "Failed or killed",
          idle: "Idle cores",
        }}
      />
    </figure>
  );
}
